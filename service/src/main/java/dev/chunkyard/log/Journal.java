package dev.chunkyard.log;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.metrics.Histograms;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Locked;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Orders records, and makes them durable in groups: whatever is appended during one sync shares the next.
 *
 * <p>One thread at a time writes, and runs each record's {@code onSynced} in order, which is how a change becomes visible. A
 * record that is ordered cannot be taken back, because later ones were judged against it. So a failed write is tried
 * again until it succeeds, while {@link #checkWritable} turns new work away.
 */
public final class Journal implements Closeable {
    public static final int RECORD_BYTES = Segment.RECORD_BYTES;

    /** A record, or with null a request to start a new segment. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Item(byte @Nullable [] record, Runnable onSynced, CompletableFuture<@Nullable Void> done) {
        Item(byte @Nullable [] record, Runnable onSynced) {
            if (record != null && record.length > RECORD_BYTES)
                throw new IllegalArgumentException("a record of " + record.length + " bytes");
            this(record, onSynced, new CompletableFuture<>());
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
    private static final int GROUP_BYTES = 4 << 20;
    private static final int AHEAD_BYTES = 256 << 10;
    private static final long FIRST_RETRY_NANOS = 1_000_000;
    private static final long LONGEST_RETRY_NANOS = 100_000_000;

    private final Volume volume;
    private final Path folder;
    private final Timer syncs;
    private final AtomicLong records = new AtomicLong();
    private final List<Segment> found;
    private final Deque<Segment> segments;
    private final Queue<Item> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong bytes = new AtomicLong();
    private final Thread writer =
            Thread.ofPlatform().daemon().name("chunkyard-journal").unstarted(this::writeUntilClosed);
    /** Guards the file and the offsets in it. */
    private final ReentrantLock writing = new ReentrantLock();

    private @Nullable DiskFile file;
    private long end;
    private long writtenEnd;
    /** The last group that was found, until it is safe in a segment of this process. */
    private List<byte[]> tail = List.of();

    private final CompletableFuture<@Nullable Void> stalled = new CompletableFuture<>();
    private volatile @Nullable IOException stalledBy;
    private volatile boolean retrying = true;
    private volatile boolean closed;

    private Journal(Volume volume, Path folder, MeterRegistry registry, List<Segment> found, long end) {
        this.volume = volume;
        this.folder = folder;
        this.found = found;
        this.segments = new ConcurrentLinkedDeque<>(found);
        this.end = end;
        bytes.set(end + found.stream().skip(1).mapToLong(Segment::previousEnd).sum());
        syncs = Histograms.timer(registry, "chunkyard.journal.sync", "Writing and syncing one group of records");
        FunctionCounter.builder("chunkyard.journal.records", records, AtomicLong::get)
                .description("Records made durable")
                .register(registry);
        Gauge.builder("chunkyard.journal.bytes", bytes, AtomicLong::get)
                .description("What a restart would replay")
                .register(registry);
    }

    /** Checks the journal in an existing folder, showing its records to {@code reader}, and opens it for appending. */
    public static Journal open(Volume volume, Path folder, MeterRegistry registry, RecordReader reader)
            throws IOException {
        // A killed process may have left a segment whose name can be read but would not survive a loss of power.
        volume.syncDirectory(folder);
        List<Segment> found = segments(volume, folder, Segment.FORMAT);
        if (found.isEmpty()) found.add(Segment.create(volume, folder, 1, 0, List.of()));
        Segment.Group last = read(volume, found, reader);
        Journal journal = new Journal(volume, folder, registry, found, last.offset());
        journal.tail = last.records();
        // On a full disk the writer goes on trying, and the records can be served meanwhile.
        if (!journal.attempt(journal::copyTail)) journal.force();
        journal.writer.start();
        return journal;
    }

    /** Shows the records of a journal in an older format, and changes nothing. */
    public static void readOld(Volume volume, Path folder, int format, RecordReader reader) throws IOException {
        read(volume, segments(volume, folder, format), reader);
    }

    /** Durably leaves an empty segment 0, which an older release reads first, and refuses for its format. */
    public static void createMarker(Volume volume, Path folder) throws IOException {
        var _ = Segment.create(volume, folder, 0, 0, List.of());
    }

    public static boolean isSegment(String name) {
        return name.matches("\\d{16}\\.log");
    }

    /** Shows again the records that it was opened with. Only before anything is appended. */
    public void replay(RecordReader reader) throws IOException {
        read(volume, found, reader);
    }

    private static List<Segment> segments(Volume volume, Path folder, int format) throws IOException {
        List<Segment> found = new ArrayList<>();
        for (String name : volume.list(folder)) {
            if (isSegment(name)) found.add(Segment.open(volume, folder.resolve(name), format));
        }
        return found;
    }

    /**
     * The last group may be in the page cache alone, and after a failed sync no other sync would write it. It may as well
     * have been answered, so it cannot be written again in place.
     */
    private void copyTail() throws IOException {
        if (tail.isEmpty()) return;
        startSegment(tail);
        tail = List.of();
    }

    @CanIgnoreReturnValue
    private static Segment.Group read(Volume volume, List<Segment> segments, RecordReader reader) throws IOException {
        for (int i = 1; i < segments.size(); i++) segments.get(i - 1).readUpTo(segments.get(i), volume, reader);
        return segments.getLast().readToTail(volume, reader);
    }

    /** Gives a record its place in the order. The caller calls {@link #push} once it holds no locks. {@code onSynced} must be quick. */
    public CompletableFuture<@Nullable Void> appendQuietly(byte[] record, Runnable onSynced) {
        return place(List.of(new Item(record, onSynced)));
    }

    /** Has what is queued written. If nobody is writing the caller does, which spares it two hand-overs between threads. */
    public void push() {
        if (writing.tryLock()) {
            try {
                writeNext();
            } finally {
                writing.unlock();
            }
        }
        if (!queue.isEmpty()) LockSupport.unpark(writer);
    }

    public CompletableFuture<@Nullable Void> append(byte[] record) {
        return appendAll(List.of(record));
    }

    /** Appends one or more records with nothing between them. The future is that of the last. */
    public CompletableFuture<@Nullable Void> appendAll(List<byte[]> all) {
        return enqueue(all.stream().map(record -> new Item(record, () -> {})).toList());
    }

    /** Starts a new segment, unless this one is empty. {@code atCut} runs when all earlier records are visible and no later one is. */
    public void cut(Runnable atCut) throws IOException {
        Futures.await(enqueue(List.of(new Item(null, atCut))));
    }

    /** Removes every segment but the one being written. Not at the same time as {@link #cut}. */
    public void dropOldSegments() throws IOException {
        while (segments.size() > 1) {
            volume.delete(segments.getFirst().path());
            // One at a time: an old segment that outlived a newer one would bring back old region headers.
            volume.syncDirectory(folder);
            segments.removeFirst();
            bytes.addAndGet(-segments.getFirst().previousEnd());
        }
    }

    Path folder() {
        return folder;
    }

    /** Completes when a write first fails, and has to be tried again. */
    public CompletableFuture<@Nullable Void> stalled() {
        return stalled.copy();
    }

    public long bytes() {
        return bytes.get();
    }

    public void checkWritable() throws IOException {
        volume.checkWritable();
        IOException cause = stalledBy;
        if (cause != null) throw new IOException("the journal cannot be written (" + cause.getMessage() + ")", cause);
    }

    /** From now on a failed write stops all writing, so that a server that is stopping does not wait for its disk. */
    public void stopRetrying() {
        retrying = false;
    }

    private synchronized CompletableFuture<@Nullable Void> place(List<Item> items) {
        if (closed) return CompletableFuture.failedFuture(new IOException("the server is stopping"));
        queue.addAll(items);
        return items.getLast().done();
    }

    private CompletableFuture<@Nullable Void> enqueue(List<Item> items) {
        CompletableFuture<@Nullable Void> done = place(items);
        LockSupport.unpark(writer);
        return done;
    }

    private void writeUntilClosed() {
        try (var _ = Locked.hold(writing)) {
            retry(this::copyTail);
        } catch (IOException _) {
            // The volume has stopped, and says why to all who write.
        }
        while (!closed || !queue.isEmpty()) {
            if (queue.isEmpty()) {
                LockSupport.park(this);
                continue;
            }
            try (var _ = Locked.hold(writing)) {
                writeNext();
            }
        }
    }

    private void writeNext() {
        List<Item> group = takeGroup();
        if (group.isEmpty()) return;
        try {
            retry(this::copyTail);
            if (group.getFirst().record() == null) startSegment(List.of());
            else
                writeGroup(group.stream()
                        .map(item -> requireNonNull(item.record()))
                        .toList());
            for (Item item : group) {
                item.onSynced().run();
                item.done().complete(null);
            }
        } catch (IOException e) {
            group.forEach(item -> item.done().completeExceptionally(e));
        } catch (RuntimeException | Error e) {
            // Memory no longer follows the log. Only a replay can mend that.
            volume.stop(new IOException("the journal's writer failed: " + e, e));
            group.forEach(item -> item.done().completeExceptionally(e));
        }
    }

    /** The next records, or a cut on its own. */
    private List<Item> takeGroup() {
        List<Item> group = new ArrayList<>();
        for (int size = 0; size < GROUP_BYTES && queue.peek() instanceof Item next; ) {
            byte[] record = next.record();
            if (record == null) return group.isEmpty() ? List.of(queue.remove()) : group;
            size += record.length;
            group.add(queue.remove());
        }
        return group;
    }

    private void writeGroup(List<byte[]> group) throws IOException {
        long start = System.nanoTime();
        byte[] blocks = segments.getLast().group(end, group);
        retry(() -> {
            byte[] written = withZerosAhead(blocks);
            file().writeFully(written, end);
            writtenEnd = Math.max(writtenEnd, end + written.length);
        });
        force();

        end += blocks.length;
        bytes.addAndGet(blocks.length);
        records.addAndGet(group.size());
        Histograms.lap(syncs, start);
    }

    /**
     * A sync that makes a file longer must write its metadata too, and takes twice the time. So a small group that does
     * so brings zeros for the next ones to overwrite, more of them as the segment grows. They take none of a disk's last room.
     */
    private byte[] withZerosAhead(byte[] blocks) throws IOException {
        int zeros = (int) Math.min(end, AHEAD_BYTES);
        boolean pays = end + blocks.length > writtenEnd
                && 4L * blocks.length <= zeros
                && volume.usableBytes(folder) > RECORD_BYTES;
        return pays ? Arrays.copyOf(blocks, blocks.length + zeros) : blocks;
    }

    private void retry(DiskAction write) throws IOException {
        for (long rest = FIRST_RETRY_NANOS; !attempt(write); rest = Math.min(2 * rest, LONGEST_RETRY_NANOS))
            LockSupport.parkNanos(rest);
    }

    private boolean attempt(DiskAction write) throws IOException {
        try {
            write.run();

            if (stalledBy != null) LOG.info("The journal can be written again");
            stalledBy = null;
            return true;
        } catch (IOException e) {
            // Giving up on one record means giving up on all that were ordered after it.
            if (!retrying && !volume.isStopped()) volume.stop(e);
            volume.checkWritable();
            if (stalledBy == null)
                LOG.error("The journal cannot be written, so saves are refused until it can: {}", e.toString());
            stalledBy = e;
            stalled.complete(null);
            return false;
        }
    }

    private void force() throws IOException {
        file().sync();
    }

    private DiskFile file() throws IOException {
        if (file == null) file = volume.open(segments.getLast().path(), Disk.Mode.WRITE);
        return file;
    }

    private void closeFile() throws IOException {
        DiskFile old = file;
        file = null;
        if (old != null) old.close();
    }

    private void startSegment(List<byte[]> first) throws IOException {
        volume.checkWritable();
        if (end == Segment.BLOCK && first.isEmpty()) return;
        closeFile();
        segments.add(Segment.create(volume, folder, segments.getLast().number() + 1, end, first));
        end = first.isEmpty() ? Segment.BLOCK : new Segment.Group(Segment.BLOCK, first).end();

        writtenEnd = 0;
        bytes.addAndGet(end);
    }

    /** Writes what is queued, if it can be written, and then an empty group, which shows that all before is synced. */
    @Override
    public void close() throws IOException {
        stopRetrying();
        synchronized (this) {
            if (closed) return;
            closed = true;
        }
        LockSupport.unpark(writer);
        Futures.join(writer);
        writing.lock();
        try {
            if (!volume.isStopped()) file().writeFully(segments.getLast().group(end, List.of()), end);
        } finally {
            writing.unlock();
            closeFile();
        }
    }
}
