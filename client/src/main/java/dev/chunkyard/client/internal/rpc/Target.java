package dev.chunkyard.client.internal.rpc;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.WorldName;

/** A dimension of one particular world, or of a snapshot of it if that is not empty. */
public record Target(String world, String id, String snapshot, String dimension, boolean hasSky) {
    public static final String OVERWORLD = "minecraft:overworld";

    public boolean isSameWorld(Target other) {
        return world.equals(other.world) && id.equals(other.id) && snapshot.equals(other.snapshot);
    }

    /** The same dimension of whatever world has this name when it is asked for. */
    public static Target named(String world, String dimension) {
        return new Target(world, "", "", dimension, false);
    }

    public Target in(String otherDimension) {
        return new Target(world, id, snapshot, otherDimension, hasSky);
    }

    public Target at(String otherSnapshot) {
        return new Target(world, id, otherSnapshot, dimension, hasSky);
    }

    public String describe(ChunkPos pos) {
        return "chunk " + pos + " of " + this;
    }

    DimensionName wire() {
        return DimensionName.newBuilder()
                .setWorld(WorldName.newBuilder().setName(world).setId(id).setSnapshot(snapshot))
                .setCompactVoid(true)
                .setDimension(dimension)
                .build();
    }

    @Override
    public String toString() {
        return (snapshot.isEmpty() ? "" : "snapshot '" + snapshot + "' of ") + "world '" + world + "'"
                + (dimension.equals(OVERWORLD) ? "" : " (" + dimension + ")");
    }
}
