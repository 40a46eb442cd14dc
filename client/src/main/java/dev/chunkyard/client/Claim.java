package dev.chunkyard.client;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This shard's right to be the only writer of some chunks. It is renewed in the background until it is closed.
 *
 * <p>A claim is lost if the shard is cut off for longer than its lease, or an operator revokes it. From then until it is
 * closed, this shard's saves in its area are refused.
 */
public final class Claim implements AutoCloseable {
    private final HeldClaims owner;
    private final Target target;
    private final @Nullable Box area;
    private final long token;
    private final CompletableFuture<@Nullable Void> lost = new CompletableFuture<>();

    Claim(HeldClaims owner, Target target, @Nullable Box area, long token) {
        this.owner = owner;
        this.target = target;
        this.area = area;
        this.token = token;
    }

    /** The fencing token: higher than that of every earlier claim on this server. */
    public long token() {
        return token;
    }

    /** Whether the server has said that the claim ended before it was closed. */
    public boolean isLost() {
        return lost.isDone();
    }

    /** Runs {@code action}, on some background thread, if the claim is lost. */
    public void onLost(Runnable action) {
        var _ = lost.thenRun(() -> Thread.startVirtualThread(action));
    }

    /**
     * Saves this shard's {@link LiveInstance}s of the world, so that the next holder gets their edits, and lets go. With
     * a plain loader, save first. This blocks.
     *
     * @throws ChunkyardException if the edits could not be saved; the claim is then left to expire
     */
    @Override
    public void close() {
        owner.release(this);
    }

    /** False if it was lost already. */
    boolean markLost() {
        return lost.complete(null);
    }

    Target target() {
        return target;
    }

    boolean isWholeWorld() {
        return area == null;
    }

    /** Whether the claim covers any of that dimension. */
    boolean concerns(Target other) {
        return target.isSameWorld(other) && (area == null || target.name().equals(other.name()));
    }

    boolean covers(Target other, ChunkPos pos) {
        return concerns(other) && (area == null || area.touches(pos));
    }

    @Override
    public String toString() {
        return "claim " + token + " on " + (area == null ? "" : area + " of ") + target;
    }
}
