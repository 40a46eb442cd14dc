package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.rpc.Feed;
import dev.chunkyard.format.ChunkPos;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import net.minestom.server.instance.Chunk;
import org.jspecify.annotations.Nullable;

/** The chunks that a live instance follows: those that it has, and those that it unloaded with unsaved edits. */
final class LiveChunks {
    private final Feed feed;
    private final boolean readOnly;
    private final Map<ChunkPos, LiveChunk> chunks = new ConcurrentHashMap<>();

    LiveChunks(Feed feed, boolean readOnly) {
        this.feed = feed;
        this.readOnly = readOnly;
    }

    Collection<LiveChunk> all() {
        return chunks.values();
    }

    @Nullable
    LiveChunk at(@Nullable ChunkPos pos) {
        return pos == null ? null : chunks.get(pos);
    }

    @Nullable
    LiveChunk of(Chunk chunk) {
        return at(Chunks.pos(chunk)) instanceof LiveChunk live && live.chunk.equals(chunk) ? live : null;
    }

    /** Adds a chunk if it is still fresh. No {@link #sync} falls between the two. */
    synchronized boolean addIf(LiveChunk chunk, BooleanSupplier fresh) {
        if (!fresh.getAsBoolean()) return false;
        chunk.replica.follow();
        chunks.put(chunk.pos, chunk);
        feed.add(chunk.pos, chunk);
        return true;
    }

    /** Completes once every chunk's replica has each commit from before this call. */
    synchronized CompletableFuture<@Nullable Void> sync() {
        return feed.sync();
    }

    /** Looks for changes that nothing announces, so that the tick's end captures them. */
    void scan(Collection<LiveChunk> some) {
        if (readOnly) return;
        for (LiveChunk chunk : some) {
            if (chunk.replica.tracker().hasChanged()) chunk.suspect = true;
        }
    }

    /** Stops following an unloaded chunk, unless it has unsaved edits. */
    @SuppressWarnings("ReferenceEquality")
    void dropIfSaved(LiveChunk chunk) {
        if (!(chunk.unloading instanceof CompletableFuture<@Nullable Void> unloading) || !unloading.isDone()) return;
        if (!readOnly && chunk.replica.isUnsaved()) return;
        synchronized (this) {
            if (unloading == chunk.unloading && chunks.remove(chunk.pos, chunk)) feed.remove(chunk.pos);
        }
    }

    /** The chunk that was last at a place, if its edits are unsaved: a fetch would not have them. */
    @Nullable
    LiveChunk takeBack(ChunkPos pos) {
        if (!(at(pos) instanceof LiveChunk old)) return null;
        if (old.unloading instanceof CompletableFuture<@Nullable Void> unloading) unloading.join();
        dropIfSaved(old);
        synchronized (this) {
            if (!old.equals(at(pos))) return null;
            old.unloading = null;
            old.markUsed();
            return old;
        }
    }
}
