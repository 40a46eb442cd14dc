package dev.chunkyard.map;

import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.world.WorldRef;

/** A dimension of one world, named without holding that world in memory. */
public record Place(WorldRef world, String dimension) {
    static Place of(Dimension dimension) {
        return new Place(dimension.world().ref(), dimension.key());
    }
}
