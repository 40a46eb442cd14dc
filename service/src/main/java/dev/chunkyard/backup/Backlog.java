package dev.chunkyard.backup;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.google.protobuf.ByteString;
import dev.chunkyard.backup.line.Mentions;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.SplitGroup;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.state.StateMachine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The latest commands that may not be in the store yet, in memory and without a hole. Past its limit it drops the oldest,
 * which leaves a gap in the backup and never holds up a save. A follower keeps some too, for the moment when it takes over.
 */
public final class Backlog implements StateMachine.Listener, AutoCloseable {
    /** {@code staged} holds links to each folder that the command publishes. */
    record Entry(
            long index,
            long millis,
            ByteString command,
            @Nullable SplitGroup split,
            @Nullable CompletableFuture<Staging.Folder> staged) {
        long weight() {
            return command.size() + 100L;
        }
    }

    private static final long FOLLOWER_MILLIS = Duration.ofMinutes(5).toMillis();

    private final ExecutorService cleaner = Executors.newVirtualThreadPerTaskExecutor();

    @GuardedBy("this")
    private final Deque<Entry> entries = new ArrayDeque<>();

    @GuardedBy("this")
    private long bytes;

    private volatile boolean shipping;

    private final Volume volume;
    private final Staging staging;
    private final StateMachine machine;
    private final long limitBytes;
    private final AtomicLong nodeBytes;
    private final IntSupplier groups;

    /** The limit is for all of a node's {@code groups}, whose backlogs count their bytes in {@code nodeBytes}. */
    public Backlog(
            Volume volume,
            Staging staging,
            StateMachine machine,
            long limitBytes,
            AtomicLong nodeBytes,
            IntSupplier groups) {
        this.volume = volume;
        this.staging = staging;
        this.machine = machine;
        this.limitBytes = limitBytes;
        this.nodeBytes = nodeBytes;
        this.groups = groups;
    }

    @Override
    public void hear(long index, Command command) {
        CompletableFuture<Staging.Folder> staged = null;
        if (!command.hasCommitSave()) {
            Mentions mentions = Mentions.of(command);
            List<Path> folders = mentions.ids().stream()
                    .map(staging::keptFor)
                    .filter(Files::isDirectory)
                    .toList();
            if (!folders.isEmpty()) staged = machine.beforeStep(() -> link(folders));
            else if (mentions.staged()) {
                // In a replay, where the folder has become a world since.
                dropThrough(index);
                return;
            }
        }
        add(new Entry(
                index,
                command.getAtMillis(),
                command.toByteString(),
                command.hasSplitGroup() ? command.getSplitGroup() : null,
                staged));
    }

    private synchronized void add(Entry entry) {
        if (!entries.isEmpty() && entries.getLast().index() + 1 != entry.index()) dropThrough(Long.MAX_VALUE);
        entries.add(entry);
        bytes += entry.weight();
        nodeBytes.addAndGet(entry.weight());
        while (entries.size() > 1
                && (isOverLimit() || (!shipping && entries.getFirst().millis() < entry.millis() - FOLLOWER_MILLIS)))
            dropOldest();
    }

    /** Each group is sure of an even share, and a leader may borrow what the others leave. */
    @GuardedBy("this")
    private boolean isOverLimit() {
        return (!shipping || nodeBytes.get() > limitBytes) && bytes > limitBytes / groups.getAsInt();
    }

    void setShipping(boolean now) {
        shipping = now;
    }

    synchronized long bytes() {
        return bytes;
    }

    /** The oldest ones up to an index, of about so many bytes. One with staged files comes alone, since it takes long. */
    synchronized List<Entry> oldest(long throughIndex, long aboutBytes) {
        List<Entry> some = new ArrayList<>();
        long taken = 0;
        for (Entry entry : entries) {
            if (entry.index() > throughIndex || taken >= aboutBytes || (entry.staged() != null && !some.isEmpty()))
                break;
            some.add(entry);
            taken += entry.weight();
            if (entry.staged() != null) break;
        }
        return some;
    }

    /** While it does, its staged files are whole. */
    synchronized boolean holds(Entry entry) {
        return !entries.isEmpty() && entries.getFirst().index() <= entry.index();
    }

    synchronized void dropThrough(long index) {
        while (!entries.isEmpty() && entries.getFirst().index() <= index) dropOldest();
    }

    /** Gives up all that takes room on the disk. */
    synchronized void dropStaged() {
        dropThrough(entries.stream()
                .filter(entry -> entry.staged() != null)
                .mapToLong(Entry::index)
                .max()
                .orElse(0));
    }

    @GuardedBy("this")
    private void dropOldest() {
        Entry entry = entries.remove();
        bytes -= entry.weight();
        nodeBytes.addAndGet(-entry.weight());
        if (entry.staged() instanceof CompletableFuture<Staging.Folder> staged) {
            var _ = cleaner.submit(() -> staged.join().close());
        }
    }

    private Staging.Folder link(List<Path> folders) throws IOException {
        Staging.Folder links = staging.newFolder();
        try {
            for (Path folder : folders)
                Links.tree(volume, folder, links.path().resolve(String.valueOf(folder.getFileName())), _ -> true);
            return links;
        } catch (IOException e) {
            links.close();
            throw e;
        }
    }

    @Override
    public void close() {
        dropThrough(Long.MAX_VALUE);
        cleaner.close();
    }
}
