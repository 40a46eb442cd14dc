package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.minestom.ChangeSignal;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.minestom.LightUpdate;
import dev.chunkyard.client.internal.replica.Replica;
import dev.chunkyard.client.internal.replica.Replicas;
import dev.chunkyard.client.internal.rpc.Feed;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import net.minestom.server.instance.Chunk;
import org.jspecify.annotations.Nullable;

/** A chunk of a live instance. It stays one after it is unloaded, until its edits are answered. */
final class LiveChunk implements Feed.Follower {
    final ChunkPos pos;
    final Chunk chunk;
    final Replica replica;
    final ChangeSignal signal;

    /** Set where a change was found that the signal does not tell of. */
    volatile boolean suspect;

    /** Whether we have made the chunk read-only. Guarded by its lock. */
    boolean frozen;

    /** Null while the instance has the chunk, and done once Minestom has wholly let go of it. */
    volatile @Nullable CompletableFuture<@Nullable Void> unloading;

    private final Consumer<Replica> news;
    private volatile long usedNanos = System.nanoTime();

    /** {@code news} is told whenever the feed has brought something. */
    LiveChunk(Replicas.Loaded loaded, Consumer<Replica> news) {
        chunk = loaded.chunk();
        pos = Chunks.pos(chunk);
        replica = loaded.replica();
        signal = new ChangeSignal(chunk);
        this.news = news;
    }

    /** Before the instance has the chunk, so that no tick must look at each new one. */
    void lowerSignal() {
        chunk.lockReadLock();
        try {
            signal.lower();
            suspect = replica.tracker().hasChanged();
        } finally {
            chunk.unlockReadLock();
        }
    }

    /** An idle chunk is unloaded under this monitor, so it is either gone when this returns, or stays. */
    synchronized void keep() {
        markUsed();
    }

    void markUsed() {
        usedNanos = System.nanoTime();
    }

    long usedNanos() {
        return usedNanos;
    }

    @Override
    public long version() {
        return replica.stored().version();
    }

    @Override
    public long lightHash() {
        return replica.lightHash();
    }

    @Override
    public void committed(long version, ChunkEdit edit) {
        replica.committed(version, edit);
        news.accept(replica);
    }

    @Override
    public void lit(LightUpdate light) {
        replica.lit(light);
        news.accept(replica);
    }

    @Override
    public void replaced(Fetched whole) {
        replica.replace(whole, null);
        replica.caughtUpWith(Math.max(replica.rollbacks(), whole.rollbacks()));
        news.accept(replica);
    }
}
