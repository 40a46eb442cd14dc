package dev.chunkyard.world;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.journal.Journal;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Futures;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Lets a region's file be examined and replaced under a live world, keeping the journal, the cache and light in step. */
public final class Mending {
    /** Work on a region as the disk has it now. */
    public interface Job<T> {
        T run(RegionFile region) throws IOException;
    }

    private static final long PINNED_WAIT_NANOS = 1_000_000;
    private static final int PINNED_WAITS = 5000;

    private final Volume volume;
    private final Journal journal;
    private final Catalogue catalogue;
    private final Regions regions;
    private final ChunkCache cache;
    private final Lighting lighting;
    private final Checkpoints checkpoints;
    private final Feed feed;
    private final InstantSource clock;

    Mending(
            Volume volume,
            Journal journal,
            Catalogue catalogue,
            Regions regions,
            ChunkCache cache,
            Lighting lighting,
            Checkpoints checkpoints,
            Feed feed,
            InstantSource clock) {
        this.volume = volume;
        this.journal = journal;
        this.catalogue = catalogue;
        this.regions = regions;
        this.cache = cache;
        this.lighting = lighting;
        this.checkpoints = checkpoints;
        this.feed = feed;
        this.clock = clock;
    }

    /** Runs a job while the world's files stand still. Saves go on. */
    public <T> T read(Dimension dimension, RegionPos pos, Job<T> job) throws IOException {
        World world = dimension.world();
        world.files.lock();
        try (RegionFile region = regions.borrowUncached(dimension.regions(), pos)) {
            world.checkPresent();
            return job.run(region);
        } finally {
            world.files.unlock();
        }
    }

    /** As {@link #read}, for a job that may call {@link #replace}. */
    public <T> T change(Dimension dimension, RegionPos pos, Job<T> job) throws IOException {
        List<T> result = new ArrayList<>();
        checkpoints.exclusively(() -> result.add(read(dimension, pos, job)));
        return result.getFirst();
    }

    /** What the file should hold for a chunk, if it was read or written before it was damaged and is still in memory. */
    public RegionWriter.@Nullable Source remembered(Dimension dimension, ChunkPos pos) {
        return cache.peek(dimension, pos) instanceof CachedChunk chunk && chunk.stored instanceof ChunkState stored
                ? new RegionWriter.Source(stored::payload, stored.verdict())
                : null;
    }

    /** Makes a region hold just these chunks. Those at {@code changed} may differ from what their neighbours were lit with. */
    public void replace(
            Dimension dimension, RegionPos pos, SortedMap<ChunkPos, RegionWriter.Source> chunks, Set<ChunkPos> changed)
            throws IOException {
        WorldRef world = dimension.world().ref();
        List<ChunkPos> toLight = changed.stream()
                .flatMap(chunk -> (chunks.containsKey(chunk) ? List.of(chunk) : chunk.around(1)).stream())
                .distinct()
                .toList();
        try (RegionFile region = regions.borrow(dimension.regions(), pos)) {
            new RegionWriter(volume, region)
                    .rebuild(
                            chunks,
                            clock.instant().getEpochSecond(),
                            image -> Futures.await(journal.appendAll(List.of(
                                    RecordCodec.encode(new JournalRecord.Header(world, dimension.key(), pos, image)),
                                    RecordCodec.encode(new JournalRecord.Lit(world, dimension.key(), toLight))))));
        }
        cache.forgetIdle(chunk -> chunk.unusable != null);
        for (ChunkPos chunk : changed) forgetDamage(dimension, chunk);
        lighting.distrust(toLight.stream()
                .map(chunk -> new CachedChunk.Key(dimension, chunk))
                .toList());
        catalogue.changed(dimension.world());
        for (ChunkPos chunk : changed) {
            if (chunks.containsKey(chunk)) feed.created(new CachedChunk.Key(dimension, chunk), true);
            else feed.dropped(new CachedChunk.Key(dimension, chunk));
        }
    }

    /** A cached chunk that is unusable never changes, so it must go, as soon as whoever has it pinned is done. */
    private void forgetDamage(Dimension dimension, ChunkPos pos) throws IOException {
        for (int i = 0; i < PINNED_WAITS; i++) {
            CachedChunk chunk = cache.pin(dimension, pos);
            try {
                cache.load(chunk);
            } finally {
                cache.unpin(chunk);
            }
            if (chunk.unusable instanceof Decoded.TooOld || chunk.unusable == null) return;
            LockSupport.parkNanos(PINNED_WAIT_NANOS);
            cache.forgetIdle(chunk::equals);
        }
    }
}
