package dev.chunkyard.client.internal.live;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.internal.claim.Fences;
import dev.chunkyard.client.internal.claim.Lease;
import dev.chunkyard.client.internal.rpc.ClaimCalls;
import dev.chunkyard.format.ChunkPos;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes chunks read-only where this shard may not write. That changes only between two ticks, for all chunks at once. */
final class WriteAccess {
    private static final long LOCK_NANOS = 1_000_000;

    private final LiveChunks chunks;
    private final Supplier<Fences> own;
    private final boolean readOnly;
    private final AtomicBoolean changed = new AtomicBoolean();
    private volatile List<ClaimCalls.Listed> others = List.of();
    private volatile boolean gone;
    private @Nullable Fences applied;

    WriteAccess(LiveChunks chunks, Supplier<Fences> own, boolean readOnly) {
        this.chunks = chunks;
        this.own = own;
        this.readOnly = readOnly;
    }

    void listed(List<ClaimCalls.Listed> claims) {
        others = claims.stream().filter(claim -> !claim.own()).toList();
        changed();
    }

    void setGone(boolean now) {
        gone = now;
        changed();
    }

    boolean isReadOnly() {
        return readOnly;
    }

    void changed() {
        changed.set(true);
    }

    /** Which claim keeps this shard from writing a chunk, if any does. */
    Conflict.@Nullable Reason bar(ChunkPos pos) {
        // The feed may still list the holder that our own claim has replaced.
        if (own.get().covering(pos) instanceof Lease lease) return lease.isLost() ? Conflict.Reason.CLAIM_LOST : null;
        return others.stream()
                        .anyMatch(claim -> claim.area() == null || claim.area().touches(pos))
                ? Conflict.Reason.CLAIMED
                : null;
    }

    /** At a tick's end. False if another thread had a chunk locked, so that it must be called again. */
    boolean update() {
        Fences now = own.get();
        if (!changed.getAndSet(false) && now.equals(applied)) return true;
        boolean all = true;
        for (LiveChunk chunk : chunks.all()) all &= update(chunk, all ? LOCK_NANOS : 0);
        applied = all ? now : null;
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
