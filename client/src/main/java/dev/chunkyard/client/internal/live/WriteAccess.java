package dev.chunkyard.client.internal.live;

import com.google.common.collect.Sets;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.internal.claim.Fences;
import dev.chunkyard.client.internal.claim.Lease;
import dev.chunkyard.client.internal.rpc.ClaimCalls;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes chunks read-only where this shard may not write. That changes only between two ticks, for all chunks at once. */
final class WriteAccess {
    private static final long LOCK_NANOS = 1_000_000;

    private final LiveChunks chunks;
    private final Supplier<Fences> own;
    private final boolean readOnly;

    /** Where access may have changed since the last tick. */
    private final Queue<Predicate<ChunkPos>> changed = new ConcurrentLinkedQueue<>();

    private volatile Set<ClaimCalls.Listed> others = Set.of();
    private volatile boolean gone;
    private Fences applied;

    WriteAccess(LiveChunks chunks, Supplier<Fences> own, boolean readOnly) {
        this.chunks = chunks;
        this.own = own;
        this.readOnly = readOnly;
        applied = own.get();
    }

    void listed(List<ClaimCalls.Listed> claims) {
        Set<ClaimCalls.Listed> before = others;
        others = claims.stream().filter(claim -> !claim.own()).collect(Collectors.toSet());
        for (ClaimCalls.Listed claim : Sets.symmetricDifference(before, others)) changed.add(claim::touches);
    }

    void setGone(boolean now) {
        gone = now;
        changed();
    }

    boolean isGone() {
        return gone;
    }

    boolean isReadOnly() {
        return readOnly;
    }

    void changed() {
        changed.add(_ -> true);
    }

    /** Which claim keeps this shard from writing a chunk, if any does. */
    Conflict.@Nullable Reason bar(ChunkPos pos) {
        // The feed may still list the holder that our own claim has replaced.
        if (own.get().covering(pos) instanceof Lease lease) return lease.isLost() ? Conflict.Reason.CLAIM_LOST : null;
        return others.stream().anyMatch(claim -> claim.touches(pos)) ? Conflict.Reason.CLAIMED : null;
    }

    /** At a tick's end. False if another thread had a chunk locked, so that it must be called again. */
    boolean update() {
        List<Predicate<ChunkPos>> places = new ArrayList<>();
        while (changed.poll() instanceof Predicate<ChunkPos> place) places.add(place);
        Fences now = own.get();
        if (!now.equals(applied)) {
            for (Lease lease : Sets.symmetricDifference(Set.copyOf(applied.leases()), Set.copyOf(now.leases())))
                places.add(pos -> lease.covers(now.target(), pos));
            applied = now;
        }
        if (places.isEmpty()) return true;
        boolean all = true;
        for (LiveChunk chunk : chunks.all()) {
            if (places.stream().noneMatch(place -> place.test(chunk.pos)) || update(chunk, all ? LOCK_NANOS : 0))
                continue;
            changed.add(chunk.pos::equals);
            all = false;
        }
        return all;
    }

    /** Sets or lifts the read-only flag, but never lifts one that game code set. */
    @CanIgnoreReturnValue
    boolean update(LiveChunk chunk, long lockNanos) {
        return Waits.holding(chunk.replica.tracker().lock().writeLock(), lockNanos, () -> {
            boolean freeze = readOnly || gone || bar(chunk.pos) != null;
            if (freeze == chunk.frozen || (freeze && chunk.chunk.isReadOnly())) return;
            chunk.chunk.setReadOnly(freeze);
            chunk.frozen = freeze;
        });
    }
}
