package dev.chunkyard.state;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.GrantClaim;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.world.WorldRef;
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

    public boolean covers(String dimension, ChunkPos pos) {
        return area == null || (area.dimension().equals(dimension) && area.box().touches(pos));
    }

    public boolean overlaps(@Nullable Area other) {
        return area == null
                || other == null
                || (area.dimension().equals(other.dimension()) && area.box().sharesChunkWith(other.box()));
    }

    static Claim of(GrantClaim grant) {
        return new Claim(
                grant.getToken(),
                new WorldRef(grant.getWorldName(), Fields.id(grant.getWorld())),
                grant.hasArea() ? new Area(grant.getDimension(), Fields.box(grant.getArea())) : null,
                grant.getHolder(),
                Fields.id(grant.getConnection()),
                grant.getRequest(),
                grant.getLeaseMillis());
    }

    public GrantClaim toGrant() {
        GrantClaim.Builder grant = GrantClaim.newBuilder()
                .setToken(token)
                .setWorld(Fields.of(world.id()))
                .setWorldName(world.name())
                .setHolder(holder)
                .setConnection(Fields.of(connection))
                .setRequest(request)
                .setLeaseMillis(leaseMillis);
        if (area != null) grant.setDimension(area.dimension()).setArea(Fields.of(area.box()));
        return grant.build();
    }
}
