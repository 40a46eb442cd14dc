package dev.chunkyard.survey;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.load.Loads;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.List;
import java.util.SortedSet;

/** The chunks of one dimension. Safe for several threads. */
public interface ChunkSource {
    /** The regions that may hold chunks of an area. */
    SortedSet<RegionPos> regions(Box area) throws IOException;

    /** The places in a region and an area that hold a chunk, finished or not, in order. */
    List<ChunkPos> slots(RegionPos region, Box area) throws IOException;

    Decoded read(ChunkPos pos) throws IOException;

    /** A dimension that is being served. Its world must stay borrowed. */
    static ChunkSource live(Loads loads, Dimension dimension) {
        return new ChunkSource() {
            @Override
            public SortedSet<RegionPos> regions(Box area) throws IOException {
                return loads.regions(dimension, area);
            }

            @Override
            public List<ChunkPos> slots(RegionPos region, Box area) throws IOException {
                return loads.slots(dimension, region, area);
            }

            @Override
            public Decoded read(ChunkPos pos) throws IOException {
                return loads.peek(dimension, pos);
            }
        };
    }
}
