package dev.chunkyard.client.internal.claim;

import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One of this shard's claims. Without an area it is on the whole world. */
public final class Lease {
    private final Target target;
    private final @Nullable Box area;
    private final long token;
    private final CompletableFuture<@Nullable Void> lost = new CompletableFuture<>();

    Lease(Target target, @Nullable Box area, long token) {
        this.target = target;
        this.area = area;
        this.token = token;
    }

    Target target() {
        return target;
    }

    public long token() {
        return token;
    }

    public boolean isLost() {
        return lost.isDone();
    }

    public void onLost(Runnable action) {
        var _ = lost.thenRun(() -> Thread.startVirtualThread(action));
    }

    /** False if it was lost already. */
    boolean markLost() {
        return lost.complete(null);
    }

    /** Whether it covers any of that dimension. */
    public boolean concerns(Target other) {
        return target.isSameWorld(other) && (area == null || target.dimension().equals(other.dimension()));
    }

    /** A null position stands for the world's tags. */
    public boolean covers(Target other, @Nullable ChunkPos pos) {
        return concerns(other) && (area == null || (pos != null && area.touches(pos)));
    }

    @Override
    public String toString() {
        return "claim " + token + " on " + (area == null ? "" : area + " of ") + target;
    }
}
