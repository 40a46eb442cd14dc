package dev.chunkyard.cache;

import static java.util.Objects.requireNonNull;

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
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.world.ChangesState;
import dev.chunkyard.world.World.Dimension;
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
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The chunks in memory. One that is pinned, or dirty until a checkpoint writes it, stays; the others go, least recently
 * used first, to keep the whole within its budget. So a chunk that is not here is current in its region file.
 */
public final class ChunkCache {
    private static final int EMPTY_ENTRY_BYTES = 300;

    private final Regions regions;
    private final LongSupplier budgetBytes;
    private final Map<CachedChunk.Key, CachedChunk> chunks = new ConcurrentHashMap<>();
    private final Counter hits;
    private final Counter misses;

    @GuardedBy("this")
    private final LinkedHashSet<CachedChunk> idle = new LinkedHashSet<>();

    @GuardedBy("this")
    private final Set<CachedChunk> dirty = new LinkedHashSet<>();

    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong dirtyBytes = new AtomicLong();

    public ChunkCache(Regions regions, LongSupplier budgetBytes, MeterRegistry registry) {
        this.regions = regions;
        this.budgetBytes = budgetBytes;
        Gauge.builder("chunkyard.cache.bytes", bytes, AtomicLong::get)
                .description("Heap that cached chunks take")
                .register(registry);
        Gauge.builder("chunkyard.cache.dirty.bytes", dirtyBytes, AtomicLong::get)
                .description("Heap of chunks that wait for a checkpoint")
                .register(registry);
        Gauge.builder("chunkyard.cache.limit.bytes", this, ChunkCache::budgetBytes)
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
    public @Nullable CachedChunk peek(Dimension dimension, ChunkPos pos) {
        CachedChunk chunk = chunks.get(new CachedChunk.Key(dimension, pos));
        return chunk != null && chunk.loaded ? chunk : null;
    }

    /** Keeps a chunk in memory until {@link #unpin}. It may not be {@linkplain #load loaded} yet. */
    public synchronized CachedChunk pin(Dimension dimension, ChunkPos pos) {
        CachedChunk chunk = chunks.computeIfAbsent(new CachedChunk.Key(dimension, pos), CachedChunk::new);
        if (chunk.pins++ == 0 && !chunk.dirty) {
            idle.remove(chunk);
            dimension.world().countCached(1, 0);
        }
        return chunk;
    }

    public synchronized void unpin(CachedChunk chunk) {
        if (--chunk.pins == 0 && !chunk.dirty) release(chunk);
    }

    /** Reads a pinned chunk from its region, unless that is done. */
    public void load(CachedChunk chunk) throws IOException {
        if (chunk.loaded) {
            hits.increment();
            return;
        }
        synchronized (chunk) {
            if (chunk.loaded) return;
            misses.increment();
            read(chunk);
        }
    }

    /** Reads a chunk again if it was found unusable, since its file has been repaired. */
    public void reloadIfUnusable(Dimension dimension, ChunkPos pos) throws IOException {
        CachedChunk chunk = pin(dimension, pos);
        try (var _ = Locked.hold(chunk.merging())) {
            synchronized (chunk) {
                if (chunk.unusable != null) read(chunk);
            }
        } finally {
            unpin(chunk);
        }
    }

    private void read(CachedChunk chunk) throws IOException {
        try (RegionFile region = regions.borrow(chunk.dimension().regions(), RegionPos.of(chunk.pos()))) {
            RegionFile.Stored stored = region.read(chunk.pos());
            Verdict verdict = stored.verdict();
            if (stored.payload() instanceof Payload payload
                    && !(verdict instanceof Verdict.Absent || verdict instanceof Verdict.Unusable)) {
                Decoded decoded = ChunkDecoder.decode(
                        payload, chunk.pos(), chunk.dimension().hasSky());
                if (decoded instanceof Decoded.Finished(ChunkData data, ChunkLight light, boolean _)) {
                    chunk.stored = new ChunkState(data, light, light == null ? null : payload);
                    chunk.visible = chunk.stored;
                } else {
                    verdict = Verdict.of(decoded);
                    region.remember(chunk.pos(), verdict);
                }
            }
            chunk.unusable = verdict instanceof Verdict.Unusable(Decoded.Unusable cause) ? cause : null;
        }
        account(chunk);
        chunk.loaded = true;
    }

    /** Gives a pinned chunk new blocks. It keeps its light. */
    @ChangesState
    public void show(CachedChunk chunk, ChunkData data) {
        chunk.visible = new ChunkState(data, chunk.visible instanceof ChunkState old ? old.light() : null, null);
        account(chunk);
    }

    /** Gives a pinned chunk new light, or none. */
    public void showLight(CachedChunk chunk, @Nullable ChunkLight light) {
        chunk.visible = requireNonNull(chunk.visible).withLight(light);
        account(chunk);
    }

    /** Notes what a checkpoint wrote. */
    public void markStored(CachedChunk chunk, ChunkState state) {
        chunk.stored = state;
        account(chunk);
    }

    public synchronized List<CachedChunk> dirtyChunks() {
        return List.copyOf(dirty);
    }

    /** The groups of a node share one, so it changes as they come and go. */
    public long budgetBytes() {
        return budgetBytes.getAsLong();
    }

    public long dirtyBytes() {
        return dirtyBytes.get();
    }

    /** Drops the chunks of worlds that are gone, written or not. */
    public synchronized void forgetRetired() {
        dirtyChunks().stream().filter(ChunkCache::isRetired).forEach(this::account);
        forgetIdle(ChunkCache::isRetired);
    }

    /** Drops clean, unpinned chunks, so that they are read again. */
    public synchronized void forgetIdle(Predicate<CachedChunk> which) {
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
        long moreDirty = (chunk.dirty ? size : 0) - (wasDirty ? chunk.heapBytes : 0);
        dirtyBytes.addAndGet(moreDirty);
        chunk.dimension().world().countCached(0, moreDirty);
        chunk.heapBytes = size;
        if (chunk.dirty == wasDirty) return;

        if (chunk.dirty) {
            dirty.add(chunk);
        } else {
            dirty.remove(chunk);
            if (chunk.pins == 0) release(chunk);
        }
    }

    @GuardedBy("this")
    private void release(CachedChunk chunk) {
        chunk.dimension().world().countCached(-1, 0);
        if (chunk.loaded && !isRetired(chunk)) idle.add(chunk);
        else evict(chunk);
        while (bytes.get() > budgetBytes() && !idle.isEmpty()) evict(idle.getFirst());
    }

    @GuardedBy("this")
    private void evict(CachedChunk chunk) {
        idle.remove(chunk);
        chunks.remove(chunk.key());
        bytes.addAndGet(-chunk.heapBytes);
    }

    private static boolean isRetired(CachedChunk chunk) {
        return chunk.dimension().world().isRetired();
    }
}
