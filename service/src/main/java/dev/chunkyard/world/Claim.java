package dev.chunkyard.world;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A lease that makes one connection the only writer of some chunks.
 *
 * @param token higher than that of every earlier claim
 * @param area null for the whole world, with its tags
 * @param request tells the connection's requests apart, so that a retry gets the same claim
 */
public record Claim(
        long token,
        WorldRef world,
        @Nullable Area area,
        String holder,
        UUID connection,
        long request,
        int leaseMillis) {
    /** Every chunk of a dimension that a box touches. */
    public record Area(String dimension, Box box) {}

    boolean covers(String dimension, ChunkPos pos) {
        return area == null || (area.dimension().equals(dimension) && area.box().touches(pos));
    }

    boolean overlaps(@Nullable Area other) {
        return area == null
                || other == null
                || (area.dimension().equals(other.dimension()) && area.box().sharesChunkWith(other.box()));
    }
}
