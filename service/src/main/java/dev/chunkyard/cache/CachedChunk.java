package dev.chunkyard.cache;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.world.World.Dimension;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A chunk in memory. */
public final class CachedChunk {
    public record Key(Dimension dimension, ChunkPos pos) {}

    private final Key key;
    private final ReentrantLock merging = new ReentrantLock();

    volatile boolean loaded;
    volatile Decoded.@Nullable Unusable unusable;
    volatile @Nullable ChunkState visible;
    volatile @Nullable ChunkState stored;

    /** These are guarded by the cache. */
    int pins;

    boolean dirty;
    long heapBytes;

    CachedChunk(Key key) {
        this.key = key;
    }

    public Key key() {
        return key;
    }

    public Dimension dimension() {
        return key.dimension();
    }

    public ChunkPos pos() {
        return key.pos();
    }

    /** Held from when a commit reads the chunk until its result has a place in the log. */
    public ReentrantLock merging() {
        return merging;
    }

    /** Ask this before {@link #visible}, or a repair in between makes the chunk seem absent. */
    public Decoded.@Nullable Unusable unusable() {
        return unusable;
    }

    /** With every command that is applied. Null if it is absent or unusable. */
    public @Nullable ChunkState visible() {
        return visible;
    }

    /** As its region file holds it. */
    public @Nullable ChunkState stored() {
        return stored;
    }
}
