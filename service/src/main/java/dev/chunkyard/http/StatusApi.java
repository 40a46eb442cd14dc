package dev.chunkyard.http;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.format.Box;
import dev.chunkyard.region.Regions;
import dev.chunkyard.rpc.Shards;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.state.Claim;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lists on the status page. Each holds only what belongs to worlds that the caller may read, and opens no world. */
final class StatusApi {
    private static final int ROWS = 200;
    private static final int REGIONS = 10;
    private static final int WORLDS_A_SHARD = 16;

    /** The first rows of a list, and how many it has. */
    record Rows<T>(List<T> rows, int total) {
        static <T> Rows<T> of(Stream<T> all) {
            List<T> list = all.toList();
            return new Rows<>(list.subList(0, Math.min(ROWS, list.size())), list.size());
        }
    }

    /** {@code complete} unless there may be worlds that the caller cannot read. */
    record Summary(
            boolean complete,
            Rows<String> worlds,
            Rows<ShardRow> shards,
            Rows<ClaimRow> claims,
            Rows<SnapshotRow> snapshots,
            Rows<RegionRow> regions) {}

    record ShardRow(String name, List<String> worlds, int watches, long silentSeconds) {}

    /** Without a dimension and an area, it is of the whole world. */
    record ClaimRow(
            long token,
            String world,
            String holder,
            @Nullable String dimension,
            @Nullable Box area,
            long leftSeconds) {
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
    private final Claims claims;
    private final Regions regions;
    private final Shards shards;
    private final Snapshots snapshots;

    StatusApi(Catalogue catalogue, Claims claims, Regions regions, Shards shards, Snapshots snapshots) {
        this.catalogue = catalogue;
        this.claims = claims;
        this.regions = regions;
        this.shards = shards;
        this.snapshots = snapshots;
    }

    /** The worlds whose names hold {@code filter}, and the snapshots of {@code world} if one is named. */
    Summary summary(Query query) throws IOException {
        return new Summary(
                query.mayReadAll(),
                Rows.of(worlds(query)),
                Rows.of(shards(query)),
                Rows.of(claims(query)),
                Rows.of(snapshots(query)),
                Rows.of(regions(query)));
    }

    private Stream<String> worlds(Query query) throws IOException {
        String filter = query.text("filter").strip().toLowerCase(Locale.ROOT);
        return catalogue.names().stream()
                .filter(query::mayRead)
                .filter(name -> name.toLowerCase(Locale.ROOT).contains(filter));
    }

    /** A shard's name may tell what it hosts, so it shows only beside a world that the caller may read. */
    private Stream<ShardRow> shards(Query query) {
        return shards.connected().stream()
                .map(shard -> {
                    List<String> worlds =
                            shard.worlds().stream().filter(query::mayRead).toList();
                    int watches = worlds.stream().mapToInt(shard::watches).sum();
                    return new ShardRow(
                            shard.name(),
                            worlds.subList(0, Math.min(WORLDS_A_SHARD, worlds.size())),
                            watches,
                            shard.silence().toSeconds());
                })
                .filter(row -> !row.worlds().isEmpty());
    }

    private Stream<ClaimRow> claims(Query query) {
        return claims.list().stream()
                .map(ClaimRow::of)
                .filter(row -> query.mayRead(row.world()))
                .sorted(Comparator.comparing(ClaimRow::world).thenComparingLong(ClaimRow::token));
    }

    private Stream<SnapshotRow> snapshots(Query query) throws IOException {
        String world = query.text("world");
        if (!Names.isWorld(world) || !query.mayRead(world)) return Stream.of();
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

    private Stream<RegionRow> regions(Query query) {
        return regions.contention().stream()
                .filter(region -> region.waited().isPositive() && query.mayRead(region.world()))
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
