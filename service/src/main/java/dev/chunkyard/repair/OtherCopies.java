package dev.chunkyard.repair;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.List;

/** The other nodes that hold the same worlds. */
public interface OtherCopies {
    OtherCopies NONE = new OtherCopies() {
        @Override
        public Decoded chunk(Dimension dimension, ChunkPos pos) {
            return new Decoded.Damaged("no other node has it whole");
        }

        @Override
        public List<Damage> check(Dimension dimension, RegionPos region, boolean mend) {
            return List.of();
        }
    };

    /**
     * A chunk as another node has it. It is unusable only if it is on all of them.
     *
     * @throws IOException if one that might have it does not answer
     */
    Decoded chunk(Dimension dimension, ChunkPos pos) throws IOException;

    /** Has each verify a region of its own, or repair it. */
    List<Damage> check(Dimension dimension, RegionPos region, boolean mend);
}
