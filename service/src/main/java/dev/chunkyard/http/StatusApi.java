package dev.chunkyard.http;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.format.Box;
import dev.chunkyard.region.Regions;
import dev.chunkyard.rpc.Shards;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.state.Claim;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One group's part of the lists. Each holds only what belongs to worlds that the caller may read, and opens no world. */
public final class StatusApi {
    static final int REGIONS = 10;

    private static final int WORLDS_A_SHARD = 16;

    /** How many names a search reads in all groups together. */
    private static final long SEARCHED = 100_000;

    /** {@code shards} is by a key that is the same on every node. {@code hasWorld} speaks of the one that was named. */
    record Lists(
            Rows<String> worlds,
            Map<String, ShardRow> shards,
            Rows<ClaimRow> claims,
            Rows<SnapshotRow> snapshots,
            List<RegionRow> regions,
            boolean hasWorld) {}

    record ShardRow(String name, List<String> worlds, int watches, long silentSeconds) {
        /** With what another group knows of it. */
        ShardRow and(ShardRow other) {
            return new ShardRow(
                    name,
                    Stream.concat(worlds.stream(), other.worlds.stream())
                            .distinct()
                            .limit(WORLDS_A_SHARD)
                            .toList(),
                    watches + other.watches,
                    Math.min(silentSeconds, other.silentSeconds));
        }
    }

    /** Without a dimension and an area, it is of the whole world. */
    record ClaimRow(
            long token,
            String world,
            String holder,
            @Nullable String dimension,
            @Nullable Box area,
            long leftSeconds) {
        static final Comparator<ClaimRow> ORDER =
                Comparator.comparing(ClaimRow::world).thenComparingLong(ClaimRow::token);

        static ClaimRow of(Claims.Held held) {
            Claim claim = held.claim();
            Claim.Area area = claim.area();
            return new ClaimRow(
                    claim.token(),
                    claim.world().name(),
                    claim.holder(),
                    area == null ? null : area.dimension(),
                    area == null ? null : area.box(),
                    held.expiresInMillis() / 1000);
        }
    }

    record SnapshotRow(String name, String taken, String cause, boolean worldDeleted) {}

    record RegionRow(String world, String dimension, int x, int z, double waitedMillis, long holds) {}

    private final Catalogue catalogue;
    private final PlacementTable placement;
    private final boolean indexed;
    private final Claims claims;
    private final Regions regions;
    private final Shards shards;
    private final Snapshots snapshots;

    /** The names are {@code indexed} on a cluster's node. */
    public StatusApi(
            Catalogue catalogue,
            PlacementTable placement,
            boolean indexed,
            Claims claims,
            Regions regions,
            Shards shards,
            Snapshots snapshots) {
        this.catalogue = catalogue;
        this.placement = placement;
        this.indexed = indexed;
        this.claims = claims;
        this.regions = regions;
        this.shards = shards;
        this.snapshots = snapshots;
    }

    Lists lists(Wanted wanted) throws IOException {
        String world = wanted.world();
        boolean here = Names.isWorld(world) && wanted.mayRead(world) && placement.has(world);
        return new Lists(
                worlds(wanted),
                shards(wanted),
                Rows.of(claims(wanted)),
                Rows.of(here ? snapshots(world) : Stream.of()),
                regions(wanted).toList(),
                here && indexed && catalogue.exists(world));
    }

    private Rows<String> worlds(Wanted wanted) throws IOException {
        WorldSearch search = new WorldSearch(catalogue, wanted);
        int slots = placement.endSlot() - placement.firstSlot();
        return indexed ? search.inIndex((int) Math.max(Rows.MOST, SEARCHED * slots / Slots.COUNT)) : search.inAll();
    }

    /** A shard's name may tell what it hosts, so it shows only beside a world that the caller may read. */
    private Map<String, ShardRow> shards(Wanted wanted) {
        Map<String, ShardRow> rows = new HashMap<>();
        for (Shards.Shard shard : shards.connected()) {
            List<String> worlds = shard.worlds().stream()
                    .filter(wanted::mayRead)
                    .filter(placement::has)
                    .toList();
            if (worlds.isEmpty()) continue;
            rows.put(
                    shard.name() + "\n" + shard.connection(),
                    new ShardRow(
                            shard.name(),
                            worlds.subList(0, Math.min(WORLDS_A_SHARD, worlds.size())),
                            worlds.stream().mapToInt(shard::watches).sum(),
                            shard.silence().toSeconds()));
        }
        return rows;
    }

    private Stream<ClaimRow> claims(Wanted wanted) {
        return claims.list().stream()
                .map(ClaimRow::of)
                .filter(row -> wanted.mayRead(row.world()))
                .sorted(ClaimRow.ORDER);
    }

    private Stream<SnapshotRow> snapshots(String world) throws IOException {
        try {
            return snapshots.list(world).reversed().stream()
                    .map(listed -> new SnapshotRow(
                            listed.snapshot().name(),
                            listed.snapshot().taken().toString(),
                            listed.snapshot().cause().name().toLowerCase(Locale.ROOT),
                            listed.worldDeleted()));
        } catch (Refusal _) {
            // The map says what is wrong with this world, and the other lists must go on.
            return Stream.of();
        }
    }

    private Stream<RegionRow> regions(Wanted wanted) {
        return regions.contention().stream()
                .filter(region -> region.waited().isPositive() && wanted.mayRead(region.world()))
                .limit(REGIONS)
                .map(region -> new RegionRow(
                        region.world(),
                        region.dimension(),
                        region.region().x(),
                        region.region().z(),
                        region.waited().toNanos() / 1e6,
                        region.holds()));
    }
}
