package dev.chunkyard.client;

import dev.chunkyard.client.internal.minestom.MinestomVersion;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.WorldInfo;
import dev.chunkyard.v1.WorldName;

/** A dimension of one particular world. */
record Target(DimensionName name, boolean hasSky) {
    static Target open(Link link, WorldName world, String dimension) {
        return of(
                describe(
                        link,
                        DimensionName.newBuilder()
                                .setWorld(world)
                                .setDimension(dimension)
                                .build(),
                        false),
                dimension);
    }

    static Target of(WorldInfo info, String dimension) {
        return new Target(
                DimensionName.newBuilder()
                        .setWorld(info.getWorld())
                        .setDimension(dimension)
                        .build(),
                info.getHasSky());
    }

    static WorldInfo describe(Link link, DimensionName name, boolean withTags) {
        var request = GetWorldRequest.newBuilder()
                .setDimension(name)
                .setDataVersion(MinestomVersion.dataVersion())
                .setWithTags(withTags)
                .build();
        return link.call(
                "open world '" + name.getWorld().getName() + "'",
                () -> link.worlds().getWorld(request));
    }

    boolean isSameWorld(Target other) {
        return name.getWorld().equals(other.name.getWorld());
    }

    String describe(ChunkPos pos) {
        return "chunk " + pos + " of " + this;
    }

    @Override
    public String toString() {
        return "world '" + name.getWorld().getName() + "'"
                + (name.getDimension().equals("minecraft:overworld") ? "" : " (" + name.getDimension() + ")");
    }
}
