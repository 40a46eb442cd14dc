package dev.chunkyard.snapshot;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.world.Glob;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a snapshot of each world whose last scheduled one is an interval old, and removes those that have expired. All
 * that it goes by is the snapshots themselves, so a restart neither skips nor repeats one.
 */
public final class SnapshotSchedule {
    /** Also how soon a new world gets its first snapshot, and a failed one is tried again. */
    private static final Duration LONGEST_REST = Duration.ofSeconds(30);

    private static final Logger LOG = LoggerFactory.getLogger(SnapshotSchedule.class);

    private final Catalogue catalogue;
    private final PlacementTable placement;
    private final Snapshots snapshots;
    private final SnapshotPolicy policy;
    private final InstantSource clock;
    /** The worlds that the last round went through, with the id of each that has one. */
    private volatile Map<String, Optional<UUID>> covered = Map.of();

    public SnapshotSchedule(
            Catalogue catalogue,
            PlacementTable placement,
            Snapshots snapshots,
            SnapshotPolicy policy,
            InstantSource clock,
            MeterRegistry registry)
            throws IOException {
        this.catalogue = catalogue;
        this.placement = placement;
        this.snapshots = snapshots;
        this.policy = policy;
        this.clock = clock;
        if (isScheduled()) covered = coveredWorlds();
        Gauge.builder(
                        "chunkyard.snapshot.interval.seconds",
                        () -> policy.interval().toMillis() / 1000.0)
                .description("The time between scheduled snapshots, or 0 without a schedule")
                .register(registry);
        Gauge.builder(
                        "chunkyard.snapshot.last.success.timestamp.seconds",
                        () -> lastSuccess().getEpochSecond())
                .description("When the stalest scheduled world had its last snapshot, or 0 if one has had none")
                .register(registry);
    }

    /** How long to rest between rounds, or nothing without a schedule. It warns of patterns that may be misspelt. */
    public Optional<Duration> rest() {
        if (!isScheduled()) return Optional.empty();
        for (Glob pattern : policy.worlds()) {
            if (expects(pattern) && covered.keySet().stream().noneMatch(pattern::matches))
                LOG.warn("snapshots.worlds has {}, which matches no world yet", Names.quote(pattern.text()));
        }
        return Optional.of(
                Collections.min(List.of(LONGEST_REST, policy.interval().dividedBy(10))));
    }

    /** One round, for as long as it may go on. A world that fails is logged and counted, and does not hold up the others. */
    public void runDue(BooleanSupplier goOn) throws IOException {

        Map<String, Optional<UUID>> worlds;
        try {
            worlds = coveredWorlds();
        } catch (IOException e) {
            snapshots.countFailure();
            throw e;
        }
        for (String name : List.copyOf(worlds.keySet())) {
            if (!goOn.getAsBoolean()) return;
            UUID id = worlds.getOrDefault(name, Optional.empty()).orElse(null);
            if (isDue(scheduled(id))) {
                try (World world = catalogue.open(name)) {
                    id = world.ref().id();
                    worlds.put(name, Optional.of(id));
                    take(world);
                } catch (IOException | RuntimeException e) {
                    if (e instanceof Refusal refusal && refusal.kind() == Refusal.Kind.NO_WORLD) {
                        worlds.remove(name);
                        continue;
                    }
                    snapshots.countFailure();
                    LOG.error("Could not take a snapshot of world {}: {}", Names.quote(name), e.toString());
                }
            }
            prune(name, id);
        }
        covered = worlds;
    }

    private void take(World world) {
        try {
            snapshots.create(world, null, Snapshot.Cause.SCHEDULED);
        } catch (IOException e) {
            // Counted where it was thrown.
            LOG.error("Could not take a snapshot of {}: {}", world, e.toString());
        }
    }

    private void prune(String name, @Nullable UUID id) {
        for (Snapshot expired : policy.expired(scheduled(id))) {
            if (snapshots.isNeeded(expired)) continue;
            try {
                snapshots.delete(expired);
            } catch (IOException | Refusal e) {
                LOG.warn("An expired snapshot of world {} stays for now: {}", Names.quote(name), e.getMessage());
            }
        }
    }

    /** One that is dated in the future, by a clock that was wrong, must not put off the next. */
    private boolean isDue(List<Snapshot> scheduled) {
        Instant now = clock.instant();
        return scheduled.stream()
                .noneMatch(snapshot ->
                        Duration.between(snapshot.taken(), now).abs().compareTo(policy.interval()) < 0);
    }

    private List<Snapshot> scheduled(@Nullable UUID id) {
        return snapshots.of(id).stream()
                .filter(snapshot -> snapshot.cause() == Snapshot.Cause.SCHEDULED)
                .toList();
    }

    private Map<String, Optional<UUID>> coveredWorlds() throws IOException {
        Map<String, Optional<UUID>> worlds = new TreeMap<>();
        for (String name : catalogue.names()) {
            if (!policy.covers(name)) continue;
            try {
                if (catalogue.exists(name)) worlds.put(name, Optional.ofNullable(catalogue.idOf(name)));
            } catch (IOException | Refusal _) {
                // Opening it for its snapshot will fail too, and say why.
                worlds.put(name, Optional.empty());
            }
        }
        return worlds;
    }

    /** A server without worlds is behind with nothing, but named worlds that are not there may be misspelt. */
    private Instant lastSuccess() {
        if (!isScheduled()) return snapshots.newest().orElse(Instant.EPOCH);
        return covered.values().stream()
                .map(id -> snapshots.of(id.orElse(null)))
                .map(own -> own.isEmpty() ? Instant.EPOCH : own.getLast().taken())
                .min(Comparator.naturalOrder())
                .orElseGet(() -> policy.worlds().equals(SnapshotPolicy.DEFAULT.worlds())
                                || policy.worlds().stream().noneMatch(this::expects)
                        ? clock.instant()
                        : Instant.EPOCH);
    }

    /** Whether a world that fits the pattern would have to lie in this group. */
    private boolean expects(Glob pattern) {
        return pattern.text().contains("*") ? placement.isWhole() : placement.has(pattern.text());
    }

    private boolean isScheduled() {
        return policy.interval().isPositive();
    }
}
