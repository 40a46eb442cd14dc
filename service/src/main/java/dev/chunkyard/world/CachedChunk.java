package dev.chunkyard.world;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A chunk in memory, in its three stages. A commit is judged against {@code ordered}, which it sets when it has its
 * place in the journal. It sets {@code visible} once it is synced. A checkpoint sets {@code stored}. Null is "absent".
 */
final class CachedChunk {
    record Key(Dimension dimension, ChunkPos pos) {}

    final Key key;

    /** Held from reading {@link #ordered} until the result has its place in the journal. */
    final ReentrantLock merging = new ReentrantLock();

    volatile boolean loaded;
    volatile Decoded.@Nullable Unusable unusable;
    volatile @Nullable ChunkData ordered;
    volatile @Nullable ChunkState visible;
    volatile @Nullable ChunkState stored;

    /** These are guarded by the cache. */
    int pins;

    boolean dirty;
    long heapBytes;

    CachedChunk(Key key) {
        this.key = key;
    }

    Dimension dimension() {
        return key.dimension();
    }

    ChunkPos pos() {
        return key.pos();
    }
}
