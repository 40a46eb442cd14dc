package dev.chunkyard.http;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * The lists of all groups, put together.
 *
 * @param complete unless there may be worlds that the caller cannot read
 * @param silent the groups that are missing from them
 */
record Summary(
        boolean complete,
        List<Integer> silent,
        Rows<String> worlds,
        Rows<StatusApi.ShardRow> shards,
        Rows<StatusApi.ClaimRow> claims,
        Rows<StatusApi.SnapshotRow> snapshots,
        Rows<StatusApi.RegionRow> regions) {
    static Summary of(boolean complete, List<Integer> silent, List<Part> parts) {
        Map<String, StatusApi.ShardRow> shards = new TreeMap<>();
        for (Part part : parts)
            part.lists().shards().forEach((key, row) -> shards.merge(key, row, StatusApi.ShardRow::and));
        return new Summary(
                complete,
                silent,
                Rows.merge(each(parts, StatusApi.Lists::worlds), Comparator.naturalOrder()),
                Rows.of(shards.values().stream()),
                Rows.merge(each(parts, StatusApi.Lists::claims), StatusApi.ClaimRow.ORDER),
                // Only one group has any.
                Rows.merge(each(parts, StatusApi.Lists::snapshots), (_, _) -> 0),
                Rows.of(each(parts, StatusApi.Lists::regions).stream()
                        .flatMap(List::stream)
                        .sorted(Comparator.comparingDouble(StatusApi.RegionRow::waitedMillis)
                                .reversed())
                        .limit(StatusApi.REGIONS)));
    }

    private static <T> List<T> each(List<Part> parts, Function<StatusApi.Lists, T> list) {
        return parts.stream().map(Part::lists).map(list).toList();
    }
}
