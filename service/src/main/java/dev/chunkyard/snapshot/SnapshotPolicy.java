package dev.chunkyard.snapshot;

import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.world.Glob;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.TemporalAdjusters;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * Which worlds get snapshots by themselves, and which of those are kept. One that any rule keeps is kept.
 *
 * @param interval zero for no schedule
 * @param keepLast how many of the newest; at least 1
 * @param keepDaily for how many of the latest days that have any, in UTC, the newest of the day
 * @param keepWeekly likewise for weeks, which start on Monday
 */
public record SnapshotPolicy(Duration interval, List<Glob> worlds, int keepLast, int keepDaily, int keepWeekly) {
    /** No schedule, and what one gets by setting only the interval. */
    public static final SnapshotPolicy DEFAULT = new SnapshotPolicy(Duration.ZERO, List.of(new Glob("*")), 24, 7, 4);

    boolean covers(String world) {
        return worlds.stream().anyMatch(pattern -> pattern.matches(world));
    }

    /** Those of one world's scheduled snapshots, given oldest first, that no rule keeps. */
    List<Snapshot> expired(List<Snapshot> scheduled) {
        Set<Snapshot> kept = new HashSet<>();
        keep(scheduled, keepLast, Snapshot::name, kept);
        keep(scheduled, keepDaily, SnapshotPolicy::day, kept);
        keep(
                scheduled,
                keepWeekly,
                snapshot -> day(snapshot).with(TemporalAdjusters.previousOrSame(DayOfWeek.MONDAY)),
                kept);
        return scheduled.stream().filter(snapshot -> !kept.contains(snapshot)).toList();
    }

    private static void keep(
            List<Snapshot> scheduled, int periods, Function<Snapshot, Object> period, Set<Snapshot> kept) {
        Set<Object> seen = new HashSet<>();
        for (Snapshot snapshot : scheduled.reversed()) {
            if (seen.add(period.apply(snapshot)) && seen.size() <= periods) kept.add(snapshot);
        }
    }

    private static LocalDate day(Snapshot snapshot) {
        return LocalDate.ofInstant(snapshot.taken(), ZoneOffset.UTC);
    }
}
