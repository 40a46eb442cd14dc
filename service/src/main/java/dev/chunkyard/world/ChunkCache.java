package dev.chunkyard.world;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.Regions;
import dev.chunkyard.region.Verdict;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The chunks in memory. One that is pinned, or dirty until a checkpoint writes it, stays; the others go, least recently
 * used first, to keep the whole within its budget. So a chunk that is not here is current in its region file.
 */
final class ChunkCache {
    private static final int EMPTY_ENTRY_BYTES = 300;

    private final Regions regions;
    private final long budgetBytes;
    private final Map<CachedChunk.Key, CachedChunk> chunks = new ConcurrentHashMap<>();
    private final Counter hits;
    private final Counter misses;

    @GuardedBy("this")
    private final LinkedHashSet<CachedChunk> idle = new LinkedHashSet<>();

    @GuardedBy("this")
    private final Set<CachedChunk> dirty = new LinkedHashSet<>();

    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong dirtyBytes = new AtomicLong();

    ChunkCache(Regions regions, long budgetBytes, MeterRegistry registry) {
        this.regions = regions;
        this.budgetBytes = budgetBytes;
        Gauge.builder("chunkyard.cache.bytes", bytes, AtomicLong::get)
                .description("Heap that cached chunks take")
                .register(registry);
        Gauge.builder("chunkyard.cache.dirty.bytes", dirtyBytes, AtomicLong::get)
                .description("Heap of chunks that wait for a checkpoint")
                .register(registry);
        Gauge.builder("chunkyard.cache.limit.bytes", this, cache -> cache.budgetBytes)
                .description("The cache's budget")
                .register(registry);
        hits = requests(registry, "hit");
        misses = requests(registry, "miss");
    }

    private static Counter requests(MeterRegistry registry, String result) {
        return Counter.builder("chunkyard.cache.requests")
                .description("Chunks that were looked for in the cache")
                .tag("result", result)
                .register(registry);
    }

    /** The chunk, if it is in memory and loaded. */
    @Nullable
    CachedChunk peek(Dimension dimension, ChunkPos pos) {
        CachedChunk chunk = chunks.get(new CachedChunk.Key(dimension, pos));
        return chunk != null && chunk.loaded ? chunk : null;
    }

    /** Keeps a chunk in memory until {@link #unpin}. It may not be {@linkplain #load loaded} yet. */
    synchronized CachedChunk pin(Dimension dimension, ChunkPos pos) {
        CachedChunk chunk = chunks.computeIfAbsent(new CachedChunk.Key(dimension, pos), CachedChunk::new);
        if (chunk.pins++ == 0 && !chunk.dirty) {
            idle.remove(chunk);
            dimension.world().busyChunks.incrementAndGet();
        }
        return chunk;
    }

    synchronized void unpin(CachedChunk chunk) {
        if (--chunk.pins == 0 && !chunk.dirty) release(chunk);
    }

    /** Reads a pinned chunk from its region, unless that is done. */
    void load(CachedChunk chunk) throws IOException {
        if (chunk.loaded) {
            hits.increment();
            return;
        }
        synchronized (chunk) {
            if (chunk.loaded) return;
            misses.increment();
            try (RegionFile region = regions.borrow(chunk.dimension().regions(), RegionPos.of(chunk.pos()))) {
                RegionFile.Stored stored = region.read(chunk.pos());
                Payload payload = stored.payload();
                if (stored.verdict() instanceof Verdict.Unusable(Decoded.Unusable cause)) {
                    chunk.unusable = cause;
                } else if (payload != null && !(stored.verdict() instanceof Verdict.Absent)) {
                    Decoded decoded = ChunkDecoder.decode(
                            payload, chunk.pos(), chunk.dimension().hasSky());
                    if (decoded instanceof Decoded.Finished(ChunkData data, ChunkLight light, boolean _)) {
                        chunk.stored = new ChunkState(data, light, light == null ? null : payload);
                        chunk.ordered = data;
                        chunk.visible = chunk.stored;
                    } else {
                        if (decoded instanceof Decoded.Unusable cause) chunk.unusable = cause;
                        region.remember(chunk.pos(), Verdict.of(decoded));
                    }
                }
            }
            account(chunk);
            chunk.loaded = true;
        }
    }

    /** Makes a new state of a pinned chunk the visible one. */
    void show(CachedChunk chunk, ChunkState state) {
        chunk.visible = state;
        account(chunk);
    }

    /** Notes what a checkpoint wrote. */
    void markStored(CachedChunk chunk, ChunkState state) {
        chunk.stored = state;
        account(chunk);
    }

    synchronized List<CachedChunk> dirtyChunks() {
        return List.copyOf(dirty);
    }

    long dirtyBytes() {
        return dirtyBytes.get();
    }

    /** Drops the chunks of worlds that are gone, written or not. */
    synchronized void forgetRetired() {
        dirtyChunks().stream().filter(ChunkCache::isRetired).forEach(this::account);
        forgetIdle(ChunkCache::isRetired);
    }

    /** Drops clean, unpinned chunks, so that they are read again. */
    synchronized void forgetIdle(Predicate<CachedChunk> which) {
        idle.stream().filter(which).toList().forEach(this::evict);
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void account(CachedChunk chunk) {
        ChunkState visible = chunk.visible;
        long size = EMPTY_ENTRY_BYTES + (visible == null ? 0 : visible.heapBytes());
        boolean wasDirty = chunk.dirty;
        if (chunk.pins == 0 && !wasDirty) return;
        chunk.dirty = visible != chunk.stored && !isRetired(chunk);
        bytes.addAndGet(size - chunk.heapBytes);
        dirtyBytes.addAndGet((chunk.dirty ? size : 0) - (wasDirty ? chunk.heapBytes : 0));
        chunk.heapBytes = size;
        if (chunk.dirty == wasDirty) return;
        chunk.dimension().world().dirtyChunks.addAndGet(chunk.dirty ? 1 : -1);
        if (chunk.dirty) {
            dirty.add(chunk);
        } else {
            dirty.remove(chunk);
            if (chunk.pins == 0) release(chunk);
        }
    }

    @GuardedBy("this")
    private void release(CachedChunk chunk) {
        chunk.dimension().world().busyChunks.decrementAndGet();
        if (chunk.loaded && !isRetired(chunk)) idle.add(chunk);
        else evict(chunk);
        while (bytes.get() > budgetBytes && !idle.isEmpty()) evict(idle.getFirst());
    }

    @GuardedBy("this")
    private void evict(CachedChunk chunk) {
        idle.remove(chunk);
        chunks.remove(chunk.key);
        bytes.addAndGet(-chunk.heapBytes);
    }

    private static boolean isRetired(CachedChunk chunk) {
        return chunk.dimension().world().isRetired();
    }
}
