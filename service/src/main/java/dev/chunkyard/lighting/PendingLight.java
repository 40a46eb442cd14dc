package dev.chunkyard.lighting;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.light.LightChange;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Pending light work for one chunk, which it keeps pinned. The lighting's monitor guards it. */
final class PendingLight {
    enum Reason {
        EDITED,
        ARRIVED,
        DISTRUSTED,
        RECOMPUTED
    }

    final CachedChunk chunk;
    final long madeNanos = System.nanoTime();
    final CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
    Reason reason;
    /** The blocks that the present light is for, if they are not the visible ones. */
    @Nullable
    ChunkData before;

    PendingLight(CachedChunk chunk, Reason reason) {
        this.chunk = chunk;
        this.reason = reason;
    }

    /** What the engine is to do here, given whether the chunk has light to start from. */
    LightChange change(boolean lit) {
        ChunkPos pos = chunk.pos();
        if (!lit) return reason == Reason.ARRIVED ? new LightChange.Arrived(pos) : new LightChange.Distrusted(pos);
        return switch (reason) {
            case EDITED -> new LightChange.Edited(pos, requireNonNull(before));
            case RECOMPUTED -> new LightChange.Recomputed(pos);
            case ARRIVED, DISTRUSTED -> new LightChange.Distrusted(pos);
        };
    }
}
