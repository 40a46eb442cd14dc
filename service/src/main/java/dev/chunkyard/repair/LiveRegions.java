package dev.chunkyard.repair;

import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.cache.ChunkState;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.lighting.Lighting;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.writeback.FileJournal;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Lets a region's file be examined and replaced under a live world, keeping the file journal, the cache and light in step. */
public final class LiveRegions {
    /** Work on a region as the disk has it now. */
    interface Job<T> {
        T run(RegionFile region) throws IOException;
    }

    private final Volume volume;
    private final FileJournal journal;
    private final Catalogue catalogue;
    private final Regions regions;
    private final ChunkCache cache;
    private final Lighting lighting;
    private final Checkpoints checkpoints;
    private final Feed feed;
    private final InstantSource clock;

    public LiveRegions(
            Volume volume,
            FileJournal journal,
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
    <T> T read(Dimension dimension, RegionPos pos, Job<T> job) throws IOException {
        try (var _ = Locked.hold(dimension.world().files());
                RegionFile region = regions.borrowUncached(dimension.regions(), pos)) {
            dimension.world().checkPresent();
            return job.run(region);
        }
    }

    /** As {@link #read}, for a job that may call {@link #replace}. */
    <T> T change(Dimension dimension, RegionPos pos, Job<T> job) throws IOException {
        lighting.settle();
        catalogue.register(dimension.world());
        List<T> result = new ArrayList<>();
        checkpoints.exclusively(() -> result.add(read(dimension, pos, job)));
        return result.getFirst();
    }

    /** What the file should hold for a chunk, if it was read or written before it was damaged and is still in memory. */
    RegionWriter.@Nullable Source remembered(Dimension dimension, ChunkPos pos) {
        return cache.peek(dimension, pos) instanceof CachedChunk chunk && chunk.stored() instanceof ChunkState stored
                ? new RegionWriter.Source(stored::payload, stored.verdict())
                : null;
    }

    /** Makes a region hold just these chunks. Those at {@code changed} may differ from what their neighbours were lit with. */
    void replace(
            Dimension dimension, RegionPos pos, SortedMap<ChunkPos, RegionWriter.Source> chunks, Set<ChunkPos> changed)
            throws IOException {
        UUID world = dimension.world().id();
        List<ChunkPos> toLight = changed.stream()
                .flatMap(chunk -> (chunks.containsKey(chunk) ? List.of(chunk) : chunk.around(1)).stream())
                .distinct()
                .toList();
        try (RegionFile region = regions.borrow(dimension.regions(), pos)) {
            new RegionWriter(volume, region)
                    .rebuild(
                            chunks,
                            clock.instant().getEpochSecond(),
                            image -> journal.note(
                                    FileJournal.header(world, dimension.key(), pos, image),
                                    FileJournal.lit(world, dimension.key(), toLight)));
        }
        cache.forgetIdle(chunk -> chunk.unusable() != null);
        for (ChunkPos chunk : changed) cache.reloadIfUnusable(dimension, chunk);
        lighting.distrust(toLight.stream()
                .map(chunk -> new CachedChunk.Key(dimension, chunk))
                .toList());
        catalogue.changed(dimension.world());
        catalogue.noteUnlogged();
        for (ChunkPos chunk : changed) {
            if (chunks.containsKey(chunk)) feed.created(new CachedChunk.Key(dimension, chunk), true);
            else feed.dropped(new CachedChunk.Key(dimension, chunk));
        }
    }
}
