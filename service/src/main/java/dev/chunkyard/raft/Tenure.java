package dev.chunkyard.raft;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.google.protobuf.ByteString;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.RaftEntry;
import dev.chunkyard.metrics.Histograms;
import dev.chunkyard.schedule.Futures;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * An unbroken time in which this node adds to the log. One entry is under way at a time, and carries all that waited.
 * The first failure ends the tenure, so nothing is ever logged after a command that was not.
 *
 * <p>Each committed entry is also a lease on reading. Whoever is elected next holds that entry, and let {@link
 * Consensus#LEAST_ELECTION_TIMEOUT} pass after taking it. Ratis's own linearizable reads ask no follower while nothing is
 * written, and so answer on a leader that is cut off.
 */
public final class Tenure {
    /** A command of this tenure, until it is applied. */
    record Proposed(Command command, @Nullable Object hint, CompletableFuture<Boolean> result) {}

    private sealed interface Waiting {}

    private record WaitingCommand(long index, ByteString bytes) implements Waiting {}

    private record WaitingEntry(RaftEntry.Builder entry, CompletableFuture<Boolean> applied) implements Waiting {}

    private static final int BATCH_BYTES = 1 << 20;
    private static final long LEASE_NANOS = Consensus.LEAST_ELECTION_TIMEOUT.toNanos() * 4 / 5;

    private final long id = ThreadLocalRandom.current().nextLong();
    private final Map<Long, Proposed> proposed = new ConcurrentHashMap<>();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final Consensus consensus;
    private final long term;
    private final Timer emptyEntries;
    private final Timer fullEntries;
    private volatile long leaseEndNanos = System.nanoTime();

    @GuardedBy("this")
    private final Deque<Waiting> waiting = new ArrayDeque<>();

    /** How much of the first waiting command has been sent in parts. */
    @GuardedBy("this")
    private int sentBytes;

    @GuardedBy("this")
    private long lastIndex;

    /** Null unless an entry is under way. */
    @GuardedBy("this")
    private @Nullable CompletableFuture<Boolean> underWay;

    Tenure(Consensus consensus, long term, Timer emptyEntries, Timer fullEntries) {
        this.consensus = consensus;
        this.term = term;
        this.emptyEntries = emptyEntries;
        this.fullEntries = fullEntries;
    }

    public long term() {
        return term;
    }

    public boolean hasEnded() {
        return ended.isDone();
    }

    /** Returns only if no other node can have answered a save before this call. */
    public void confirm() throws IOException {
        while (true) {
            long left = leaseEndNanos - System.nanoTime();
            if (hasEnded()) throw over();
            if (left > LEASE_NANOS / 2) return;
            if (left > 0) {
                if (isIdle()) {
                    var _ = send(RaftEntry.newBuilder());
                }
                return;
            }
            CompletableFuture<Boolean> earlier = underWay();
            // An entry that is sent after this call began is proof, however long it takes.
            if (earlier != null) {
                var _ = Futures.await(earlier);
                if (leaseEndNanos - System.nanoTime() > 0) continue;
            }
            var _ = Futures.await(nextEntry());
            return;
        }
    }

    /** Fails all that is not applied yet. Some of it may still be, so callers must ask again. */
    public void end() {
        List<CompletableFuture<Boolean>> open = new ArrayList<>();
        synchronized (this) {
            if (!ended.complete(true)) return;
            for (Waiting one : waiting) {
                if (one instanceof WaitingEntry entry) open.add(entry.applied());
            }
            waiting.clear();
            if (underWay != null) open.add(underWay);
        }
        for (long index : proposed.keySet()) {
            if (take(index) instanceof Proposed command) open.add(command.result());
        }
        open.forEach(future -> future.completeExceptionally(over()));
    }

    /** The action must be quick. */
    public void onEnd(Runnable action) {
        var _ = ended.thenRun(action);
    }

    long id() {
        return id;
    }

    /** Once the tenure's first entry is applied, and before any command. */
    synchronized void numberAfter(long index) {
        lastIndex = index;
    }

    synchronized CompletableFuture<Boolean> append(Command command, ByteString bytes, @Nullable Object hint) {
        if (hasEnded()) return CompletableFuture.failedFuture(over());
        CompletableFuture<Boolean> result = new CompletableFuture<>();
        proposed.put(++lastIndex, new Proposed(command, hint, result));
        waiting.add(new WaitingCommand(lastIndex, bytes));
        return result;
    }

    /** Whoever takes a command completes it. Its hint is good only until then. */
    @Nullable
    Proposed take(long index) {
        return proposed.remove(index);
    }

    /** Logs an entry that holds no command, in its turn. */
    CompletableFuture<Boolean> send(RaftEntry.Builder entry) {
        CompletableFuture<Boolean> applied = new CompletableFuture<>();
        synchronized (this) {
            if (hasEnded()) return CompletableFuture.failedFuture(over());
            waiting.add(new WaitingEntry(entry, applied));
        }
        push();
        return applied;
    }

    void push() {
        RaftEntry entry;
        CompletableFuture<Boolean> applied;
        synchronized (this) {
            if (underWay != null || waiting.isEmpty()) return;
            RaftEntry.Builder next;
            if (waiting.getFirst() instanceof WaitingEntry first) {
                waiting.removeFirst();
                next = first.entry();
                applied = first.applied();
            } else {
                next = takeCommands();
                applied = new CompletableFuture<>();
            }
            entry = next.setTerm(term).setTenure(id).build();
            underWay = applied;
        }
        long sent = System.nanoTime();
        var _ = consensus.submit(entry).whenComplete((_, failure) -> {
            if (failure != null) end();
            if (hasEnded()) return;
            leaseEndNanos = sent + LEASE_NANOS;
            Histograms.lap(isEmpty(entry) ? emptyEntries : fullEntries, sent);
            // Not on this thread, which is the one that applies.
            if (endEntry()) Thread.startVirtualThread(this::push);
            applied.complete(true);
        });
    }

    /** Whether more is waiting. */
    private synchronized boolean endEntry() {
        underWay = null;
        return !waiting.isEmpty();
    }

    private synchronized boolean isIdle() {
        return underWay == null && waiting.isEmpty();
    }

    private synchronized @Nullable CompletableFuture<Boolean> underWay() {
        return underWay;
    }

    /** An entry that has not been sent yet, which readers share. */
    private CompletableFuture<Boolean> nextEntry() {
        synchronized (this) {
            if (waiting.peekLast() instanceof WaitingEntry last) return last.applied();
        }
        return send(RaftEntry.newBuilder());
    }

    @GuardedBy("this")
    private RaftEntry.Builder takeCommands() {
        WaitingCommand first = (WaitingCommand) waiting.getFirst();
        RaftEntry.Builder entry = RaftEntry.newBuilder().setFirstIndex(first.index());
        int size = first.bytes().size();
        if (size > BATCH_BYTES) {
            int end = Math.min(size, sentBytes + BATCH_BYTES);
            entry.getPartBuilder()
                    .setOffset(sentBytes)
                    .setData(first.bytes().substring(sentBytes, end))
                    .setLast(end == size);
            sentBytes = end == size ? 0 : end;
            if (end == size) waiting.removeFirst();
            return entry;
        }
        for (int room = BATCH_BYTES;
                waiting.peekFirst() instanceof WaitingCommand next
                        && next.bytes().size() <= room; ) {
            entry.addCommands(next.bytes());
            room -= next.bytes().size();
            waiting.removeFirst();
        }
        return entry;
    }

    private static boolean isEmpty(RaftEntry entry) {
        return entry.getCommandsCount() == 0 && entry.getOtherCase() == RaftEntry.OtherCase.OTHER_NOT_SET;
    }

    static IOException over() {
        return new IOException("this node has stopped leading the cluster, so the outcome is unknown");
    }
}
