package dev.chunkyard.admin;

import com.google.common.collect.Lists;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.lighting.Lighting;
import dev.chunkyard.load.Loads;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.writeback.Backpressure;
import java.io.IOException;
import java.util.List;
import java.util.function.IntConsumer;

/** Computes a live dimension's light afresh, a few squares at a time, so that memory does not grow with the world. */
public final class Relight {
    /** Has the other nodes of a cluster do the same, since light is each node's own. */
    public interface Others {
        Others NONE = (_, _, own) -> own.run();

        /** Tells them, and runs this node's part. */
        void relight(Dimension dimension, Box area, DiskAction own) throws IOException;
    }

    private static final int CHUNKS_A_STEP = 64;

    private final Loads loads;
    private final ChunkCache cache;
    private final Lighting lighting;
    private final Backpressure backpressure;
    private final Catalogue catalogue;
    private final Checkpoints checkpoints;
    private final Background background;
    private final Others others;
    private final int stepsAhead;

    public Relight(
            Loads loads,
            ChunkCache cache,
            Lighting lighting,
            Backpressure backpressure,
            Catalogue catalogue,
            Checkpoints checkpoints,
            Background background,
            Others others,
            int workers) {
        this.others = others;
        this.checkpoints = checkpoints;
        this.catalogue = catalogue;
        this.loads = loads;
        this.cache = cache;
        this.lighting = lighting;
        this.backpressure = backpressure;
        this.background = background;
        // Neighbouring squares cannot run together, so each worker needs a few to choose from.
        this.stepsAhead = workers * 4;
    }

    /** The chunks that {@link #run} would visit, unfinished ones included. */
    public long count(Dimension dimension, Box area) throws IOException {
        long count = 0;
        for (RegionPos region : loads.regions(dimension, area))
            count += loads.slots(dimension, region, area).size();
        return count;
    }

    /** Tells {@code progress} of each batch of chunks that is done. It may throw to stop the job. */
    public void run(Dimension dimension, Box area, IntConsumer progress) throws IOException {
        others.relight(dimension, area, () -> runOwn(dimension, area, progress));
    }

    /** As {@link #run}, on this node alone. */
    public void runOwn(Dimension dimension, Box area, IntConsumer progress) throws IOException {
        Pacer pacer = background.pacer();
        for (RegionPos region : loads.regions(dimension, area)) {
            List<ChunkPos> chunks = loads.slots(dimension, region, area);
            for (List<ChunkPos> step : Lists.partition(chunks, CHUNKS_A_STEP * stepsAhead)) {
                backpressure.awaitMemory(dimension.world());
                dimension.world().checkPresent();
                try {
                    Futures.await(lighting.recompute(dimension, step));
                } finally {
                    catalogue.changed(dimension.world());
                }
                progress.accept(step.size());
                pacer.pace();
            }
            // Left in the cache, these would push out the chunks that shards use, and burden the collector.
            cache.forgetIdle(chunk -> chunk.dimension().equals(dimension) && isInOrBeside(region, chunk.pos()));
        }
    }

    /** Lights those of the chunks that are unlit, and leaves the others. */
    public void lightUnlit(Dimension dimension, List<ChunkPos> chunks) throws IOException {
        checkpoints.withRoom(dimension.world(), () -> loads.awaitLight(background.account(), dimension, chunks));
    }

    private static boolean isInOrBeside(RegionPos region, ChunkPos pos) {
        int x = pos.x() - (region.x() << 5);
        int z = pos.z() - (region.z() << 5);
        return Math.min(x, z) >= -2 && Math.max(x, z) < 34;
    }
}
