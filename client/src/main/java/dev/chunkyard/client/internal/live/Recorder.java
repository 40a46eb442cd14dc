package dev.chunkyard.client.internal.live;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.internal.claim.Fences;
import dev.chunkyard.client.internal.replica.Replica;
import dev.chunkyard.client.internal.replica.Stamp;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Captures the game's edits with what they were made under, and says when a tick is whole. Needs the instance's monitor. */
final class Recorder {
    /** After so many ticks at whose end another thread was writing a chunk, one is sealed as it is. */
    private static final int MOST_HELD = 40;

    private static final long LOCK_NANOS = 1_000_000;

    private final LiveChunks chunks;
    private final Replica tags;
    private final Outbox outbox;
    private final RollbackEpoch epoch;
    private final DeferredBlocks deferred;
    private final Supplier<Fences> claims;
    private final Authors authors;
    private final boolean readOnly;
    private volatile Fences fences;
    private int held;

    /** While an atomic edit runs, where its captures go. */
    private @Nullable List<Replica.Pending> diverted;

    Recorder(
            LiveChunks chunks,
            Replica tags,
            Outbox outbox,
            RollbackEpoch epoch,
            DeferredBlocks deferred,
            Supplier<Fences> claims,
            Authors authors,
            boolean readOnly) {
        this.chunks = chunks;
        this.tags = tags;
        this.outbox = outbox;
        this.epoch = epoch;
        this.deferred = deferred;
        this.claims = claims;
        this.authors = authors;
        this.readOnly = readOnly;
        fences = claims.get();
    }

    /** The claims that edits are made under. They change only between two ticks. Any thread may ask. */
    Fences fences() {
        return fences;
    }

    /** False if the tick is not whole yet, so that it goes on into the next. */
    boolean endTick() {
        Fences next = claims.get();
        boolean waiting = deferred.holdsUpTick();
        boolean captured = record(LOCK_NANOS);
        if (waiting || (!captured && ++held <= MOST_HELD)) return false;
        held = 0;
        outbox.seal();
        fences = next;
        return true;
    }

    /** Puts every edit so far into the outbox. False if another thread was writing a chunk. */
    boolean record(long lockNanos) {
        List<Replica.Pending> edits = new ArrayList<>();
        boolean all = capture(chunks.all(), edits, lockNanos);
        if (!readOnly && tags.capture(stamp(tags)) instanceof Replica.Pending edit) edits.add(edit);
        add(edits);
        return all;
    }

    /** As {@link #record(long)} for some chunks. */
    @CanIgnoreReturnValue
    boolean record(Collection<LiveChunk> some, long lockNanos) {
        List<Replica.Pending> edits = new ArrayList<>();
        boolean all = capture(some, edits, lockNanos);
        add(edits);
        return all;
    }

    /** As {@link #record(long)} for one replica, whose lock the caller holds. */
    void record(Replica replica) {
        if (!readOnly && replica.capture(stamp(replica)) instanceof Replica.Pending edit) add(List.of(edit));
    }

    /** Has what is recorded go to a list, in order, and not to the outbox. Null ends that. */
    void divert(@Nullable List<Replica.Pending> edits) {
        diverted = edits;
    }

    private boolean capture(Collection<LiveChunk> some, List<Replica.Pending> edits, long lockNanos) {
        if (readOnly) return true;
        boolean all = true;
        for (LiveChunk chunk : some) {
            if (!chunk.suspect && !chunk.signal.isRaised()) continue;
            all &= Waits.holding(chunk.replica.tracker().lock().readLock(), all ? lockNanos : 0, () -> {
                chunk.suspect = false;
                chunk.signal.lower();
                if (!(chunk.replica.capture(stamp(chunk.replica)) instanceof Replica.Pending edit)) return;
                edits.add(edit);
                chunk.markUsed();
            });
        }
        return all;
    }

    private void add(List<Replica.Pending> edits) {
        if (diverted != null) diverted.addAll(edits);
        else if (!edits.isEmpty())
            outbox.add(new Outbox.Step(epoch.isInDoubt() ? Outbox.Kind.DOUBTFUL : Outbox.Kind.PLAIN, edits));
    }

    private Stamp stamp(Replica replica) {
        return new Stamp(fences.token(replica.pos()), epoch.count(), authors.at(replica.pos()));
    }
}
