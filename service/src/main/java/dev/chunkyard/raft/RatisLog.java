package dev.chunkyard.raft;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RaftEntry;
import dev.chunkyard.command.RaftPosition;
import dev.chunkyard.command.RelightArea;
import dev.chunkyard.command.TreeBatch;
import dev.chunkyard.command.Upload;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.metrics.Histograms;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Locked;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RoleInfoProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.jspecify.annotations.Nullable;

/**
 * The log of a cluster: a command is committed once a majority has synced it. Commands keep their own indexes, without
 * gaps, and any number of them or a part of one make a Raft entry. To Ratis, a checkpoint is a snapshot without files.
 *
 * <p>Staged folders travel through the same log ahead of their command. So they are on a majority before it, and a node
 * that was away gets them as it gets everything else.
 */
public final class RatisLog implements CommandLog, Staging.Keeper {
    /** Hears from Ratis's threads, and must be quick. */
    public interface Listener {
        /** The leader or the members may have changed. */
        void changed();

        /** The leader no longer has the entries that this node lacks. */
        void fellBehind();

        void failed(Exception cause);

        /** The leader is computing this light afresh. A replay may tell of the same entry again. */
        void relight(long entry, RelightArea area) throws IOException;

        /** May wait, before a follower's next entry, for its checkpoint to catch up. */
        void awaitRoom();
    }

    private record Mark(@Nullable RaftPosition position, long bytes) {}

    /** How much more of the log stays while a node is known to be catching up. */
    private static final int HELD_FACTOR = 16;

    private static final int IDLE_ENTRIES = 1024;

    private final ReentrantLock applying = new ReentrantLock(true);
    private final CompletableFuture<Boolean> replayed = new CompletableFuture<>();
    private final AtomicInteger openUploads = new AtomicInteger();
    private final Consensus.Setup setup;
    private final RaftFiles files;
    private final Uploads uploads;
    private final Listener listener;
    private final Timer emptyEntries;
    private final Timer fullEntries;
    private volatile @Nullable Consensus consensus;
    private volatile @Nullable Entries entries;
    private volatile @Nullable Tenure tenure;
    private volatile @Nullable TermIndex replayEnd;
    private volatile @Nullable RaftPosition applied;
    private volatile @Nullable RaftPosition base;
    private volatile Mark rolled = new Mark(null, 0);
    private volatile long checkpointedBytes;
    private volatile long checkpointedIndex;
    private volatile boolean stopped;

    public RatisLog(Consensus.Setup setup, Volume volume, RaftFiles files, Listener listener, MeterRegistry registry) {
        this.setup = setup;
        this.files = files;
        this.listener = listener;
        uploads = new Uploads(volume, files.uploads());
        String description =
                "One entry of the cluster's log, until a majority has synced it and the leader has applied it";
        emptyEntries = Histograms.timer(registry, "chunkyard.cluster.entry", description, "kind", "empty");
        fullEntries = Histograms.timer(registry, "chunkyard.cluster.entry", description, "kind", "data");
    }

    /** The gauge that a single server's journal has. */
    public void showSize(MeterRegistry registry) {
        Gauge.builder("chunkyard.journal.bytes", this, RatisLog::bytes)
                .description("What a restart would replay")
                .register(registry);
    }

    /** The files may be ahead of any entry that the log held at the start, so this waits for a leader to settle those. */
    @Override
    public void start(long afterIndex, Applier applier) throws IOException {
        RaftPosition start = files.base();
        base = start;
        applied = start;
        checkpointedIndex = afterIndex;
        entries = new Entries(applier, uploads, listener::relight, start == null ? 0 : start.getTerm(), afterIndex);
        Consensus running = new Consensus(setup, files, new Machine());
        consensus = running;
        replayEnd = running.lastEntry() instanceof TermIndex last ? last : TermIndex.INITIAL_VALUE;
        checkReplayed();
        listener.changed();
        var _ = Futures.await(replayed);
    }

    /** Null until the log is started. */
    public @Nullable Consensus consensus() {
        return consensus;
    }

    /** In Raft's log, or -1. */
    public long appliedEntry() {
        return applied instanceof RaftPosition position ? position.getIndex() : -1;
    }

    /** A tenure waits for uploads of an earlier one to end, since their files may be gone. */
    public boolean canLead() {
        return openUploads.get() == 0 && !stopped;
    }

    /** Completes once all that was logged earlier is applied, in the folders too. Only then may commands be proposed. */
    public CompletableFuture<?> lead(Tenure next) {
        tenure = next;
        if (stopped) next.end();
        return next.send(RaftEntry.newBuilder())
                .thenComposeAsync(
                        _ -> {
                            try (var _ = Locked.hold(applying)) {
                                next.numberAfter(requireNonNull(entries).lastIndex());
                                return requireNonNull(entries).steps();
                            }
                        },
                        Thread::startVirtualThread);
    }

    public Tenure newTenure(long term) {
        return new Tenure(requireNonNull(consensus), term, emptyEntries, fullEntries);
    }

    /** A replay that starts after this entry misses nothing that is not applied by now. Null before the first. */
    public @Nullable RaftPosition position() {
        return applied;
    }

    /** Returns once the folders have caught up with the entries that are applied. */
    public void awaitFolders() {
        CompletableFuture<?> steps;
        try (var _ = Locked.hold(applying)) {
            steps = requireNonNull(entries).steps();
        }
        steps.join();
    }

    /** Drops the old end of the log. {@code held} says that a node is catching up. */
    public synchronized void trim(boolean held) throws IOException {
        if (stopped || !(consensus instanceof Consensus running)) return;
        // Entries without commands start no checkpoint.
        RaftPosition position = applied;
        long dropped = files.lastBeyond(setup.keptBytes() * (held ? HELD_FACTOR : 1));
        long from = base instanceof RaftPosition start ? start.getIndex() : -1;
        if (position != null
                && requireNonNull(entries).lastIndex() == checkpointedIndex
                && (position.getIndex() - from >= IDLE_ENTRIES || dropped > from)) moveBase(position);
        if (dropped >= 0 && base instanceof RaftPosition start)
            running.purgeThrough(Math.min(dropped, start.getIndex() - 1));
    }

    /** Has the other nodes compute an area's light afresh. */
    public void relight(RelightArea area) throws IOException {
        var _ = Futures.await(leading().send(RaftEntry.newBuilder().setRelight(area)));
    }

    @Override
    public Closeable keep(UUID id, Path staged) throws IOException {
        openUploads.incrementAndGet();
        Tenure sender = tenure;
        Upload.Builder upload = Upload.newBuilder().setId(Fields.of(id));
        Closeable drop = () -> {
            if (sender != null) {
                var _ = sender.send(RaftEntry.newBuilder().setUpload(upload.setDrop(true)));
            }
            openUploads.decrementAndGet();
            listener.changed();
        };
        try (TreeSender reader = new TreeSender(staged)) {
            if (sender == null) throw Tenure.over();
            while (reader.next() instanceof TreeBatch batch) {
                var _ = Futures.await(sender.send(RaftEntry.newBuilder().setUpload(upload.setBatch(batch))));
            }
            var _ = Futures.await(sender.send(RaftEntry.newBuilder().setUpload(upload.setEnd(reader.size()))));
            return drop;
        } catch (IOException | RuntimeException e) {
            try (drop) {
                throw e;
            }
        }
    }

    @Override
    public Path kept(UUID id) {
        return uploads.whole(id);
    }

    @Override
    public Proposal prepare(Command command, @Nullable Object hint) {
        ByteString bytes = command.toByteString();
        return () -> tenure instanceof Tenure current
                ? current.append(command, bytes, hint)
                : CompletableFuture.failedFuture(Tenure.over());
    }

    @Override
    public void push() {
        if (tenure instanceof Tenure current) current.push();
    }

    @Override
    public void confirm() throws IOException {
        leading().confirm();
    }

    /** Checkpoints ask this too, and they go on without a leader. */
    @Override
    public void checkWritable() {}

    @Override
    public long bytes() {
        return entries instanceof Entries taken ? taken.bytes() - checkpointedBytes : 0;
    }

    @Override
    public void roll() {
        rolled = new Mark(applied, requireNonNull(entries).bytes());
    }

    @Override
    public synchronized void discardThrough(long index) throws IOException {
        if (rolled.position() instanceof RaftPosition position) moveBase(position);
        checkpointedBytes = rolled.bytes();
        checkpointedIndex = index;
    }

    /** Nothing more is applied or proposed. It waits for no lock. */
    public void halt() {
        stopped = true;
        if (tenure instanceof Tenure current) current.end();
        replayed.completeExceptionally(new IOException("the log stopped during its replay"));
    }

    @Override
    public void stopWaiting() {
        halt();
        // An entry may be half applied.
        Locked.hold(applying).close();
    }

    @Override
    public void close() throws IOException {
        halt();
        if (consensus instanceof Consensus running) running.close();
    }

    private Tenure leading() throws IOException {
        if (tenure instanceof Tenure current) return current;
        throw Tenure.over();
    }

    private void moveBase(RaftPosition position) throws IOException {
        if (base instanceof RaftPosition old && old.getIndex() >= position.getIndex()) return;
        files.writeBase(position);
        base = position;
    }

    private void checkReplayed() {
        if (replayed.isDone() || !(replayEnd instanceof TermIndex end)) return;
        if (appliedEntry() >= end.getIndex() || (applied instanceof RaftPosition at && at.getTerm() > end.getTerm()))
            replayed.complete(true);
    }

    private void take(LogEntryProto entry) {
        if (!stopped && !(tenure instanceof Tenure own && !own.hasEnded())) listener.awaitRoom();
        try (var _ = Locked.hold(applying)) {
            if (stopped) return;
            Entries taken = requireNonNull(entries);
            taken.take(entry, tenure);
            // It may be a split, whose new group waits for this node.
            if (!taken.steps().isDone()) listener.changed();
            if (taken.isBetweenCommands())
                applied = RaftPosition.newBuilder()
                        .setTerm(entry.getTerm())
                        .setIndex(entry.getIndex())
                        .build();
        } catch (IOException | RuntimeException e) {
            halt();
            listener.failed(e);
        }
        checkReplayed();
    }

    private record Checkpoint(TermIndex getTermIndex, List<FileInfo> getFiles) implements SnapshotInfo {}

    private final class Machine extends BaseStateMachine {
        Machine() {
            if (getLatestSnapshot() instanceof SnapshotInfo start) setLastAppliedTermIndex(start.getTermIndex());
        }

        @Override
        public @Nullable SnapshotInfo getLatestSnapshot() {
            return base instanceof RaftPosition position
                    ? new Checkpoint(TermIndex.valueOf(position.getTerm(), position.getIndex()), List.of())
                    : null;
        }

        @Override
        public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
            LogEntryProto entry = transaction.getLogEntry();
            take(entry);
            updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
            return CompletableFuture.completedFuture(Message.EMPTY);
        }

        @Override
        public void notifyTermIndexUpdated(long term, long index) {
            take(LogEntryProto.newBuilder().setTerm(term).setIndex(index).build());
            super.notifyTermIndexUpdated(term, index);
            listener.changed();
        }

        @Override
        public void notifyLeaderReady() {
            listener.changed();
        }

        @Override
        public void notifyNotLeader(Collection<TransactionContext> pending) {
            if (tenure instanceof Tenure current) current.end();
        }

        @Override
        public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
            listener.failed(new IOException("the cluster's log cannot be written: " + cause, cause));
        }

        /** The worlds cannot be swapped under a running server, so the node starts over with a copy. */
        @Override
        public CompletableFuture<TermIndex> notifyInstallSnapshotFromLeader(RoleInfoProto role, TermIndex first) {
            listener.fellBehind();
            return new CompletableFuture<>();
        }
    }
}
