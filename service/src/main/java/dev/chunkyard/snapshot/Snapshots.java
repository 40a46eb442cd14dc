package dev.chunkyard.snapshot;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.SnapshotKey;
import dev.chunkyard.command.TakeSnapshot;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.state.RollbackTable;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldRef;
import dev.chunkyard.writeback.Backpressure;
import dev.chunkyard.writeback.Ballast;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes, finds, restores and deletes snapshots. Those of a deleted world are found beside those of any later world of its name. */
public final class Snapshots {
    /** A snapshot under the name of its world. */
    public record Listed(String world, boolean worldDeleted, Snapshot snapshot) {}

    private interface Replacement {
        void commit(TakeSnapshot kept) throws IOException;
    }

    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH-mm-ss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final Duration SEEDS_KEPT = Duration.ofDays(1);

    /** Each of a template's three copies has its own bytes, and any of them may lead. */
    private static final int SEEDS_OF_A_TEMPLATE = 4;

    private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);

    @GuardedBy("this")
    private final List<Snapshot> readers = new ArrayList<>();

    /** Those that are being taken or deleted. */
    @GuardedBy("this")
    private final Set<SnapshotKey> underWay = new HashSet<>();

    private final Counter failures;
    private final Counter replacements;
    private final SnapshotTable table;
    private final RollbackTable rollbacks;
    private final Catalogue catalogue;
    private final Proposer proposer;
    private final WorldAdmin admin;
    private final Backpressure backpressure;
    private final Ballast ballast;
    private final InstantSource clock;

    public Snapshots(
            SnapshotTable table,
            RollbackTable rollbacks,
            Catalogue catalogue,
            Proposer proposer,
            WorldAdmin admin,
            Backpressure backpressure,
            Ballast ballast,
            InstantSource clock,
            MeterRegistry registry) {
        this.table = table;
        this.rollbacks = rollbacks;
        this.catalogue = catalogue;
        this.proposer = proposer;
        this.admin = admin;
        this.backpressure = backpressure;
        this.ballast = ballast;
        this.clock = clock;
        if (!table.worlds().keySet().stream().allMatch(table::isSeed)) ballast.keep();
        failures = Counter.builder("chunkyard.snapshot.failures")
                .description("Snapshots that could not be taken")
                .register(registry);
        replacements = Counter.builder("chunkyard.replacements")
                .description("Times that a world got new content in one step")
                .register(registry);
        Gauge.builder("chunkyard.snapshots", table, kept -> (double) kept.all().count())
                .description("Snapshots that are kept")
                .register(registry);
    }

    /** Takes a snapshot while saves go on. Without a name it is named after the time. */
    @CanIgnoreReturnValue
    public Snapshot create(World world, @Nullable String name, Snapshot.Cause cause) throws IOException {
        long now = clock.millis();
        SnapshotKey key = reserve(world, name);
        try {
            backpressure.checkDisk();
            ballast.keep();
            // Folder steps take turns, so the bulk is written beforehand.
            admin.flush(world);
            proposer.commit(
                    world,
                    Command.newBuilder()
                            .setTakeSnapshot(TakeSnapshot.newBuilder()
                                    .setSnapshot(key)
                                    .setTakenMillis(now)
                                    .setCause(TakeSnapshot.Cause.valueOf(cause.name()))));
            if (!(table.find(key) instanceof Snapshot snapshot)) throw World.gone(world.name());
            LOG.info("Took snapshot {} of {}", Names.quote(key.getName()), world);
            return snapshot;
        } catch (IOException e) {
            failures.increment();
            throw e;
        } finally {
            release(key);
        }
    }

    /** Gives a world the synced content of a staged folder. Returns the snapshot of what it held, which may be given a name. */
    public Snapshot replace(World world, Staging.Folder staged, Map<String, Boolean> sky, @Nullable String keepAs)
            throws IOException {
        return replace(world, keepAs, kept -> admin.replace(world, staged, sky, kept));
    }

    /** Gives a world the content of a snapshot. Returns the snapshot of what it held. */
    public Snapshot replace(World world, Snapshot content) throws IOException {
        try (var _ = read(content)) {
            return replace(world, null, kept -> admin.replace(world, content, kept));
        }
    }

    private Snapshot replace(World world, @Nullable String keepAs, Replacement replacement) throws IOException {
        SnapshotKey key;
        synchronized (this) {
            key = reserve(world, keepAs != null ? keepAs : freeName(world, "before-replace-"));
        }
        try {
            backpressure.checkDisk();
            admin.flush(world);
            replacement.commit(TakeSnapshot.newBuilder()
                    .setSnapshot(key)
                    .setTakenMillis(clock.millis())
                    .setCause(TakeSnapshot.Cause.REPLACE)
                    .build());
            replacements.increment();
            LOG.info("Replaced {}, and kept what it held as snapshot {}", world, Names.quote(key.getName()));
            return requireNonNull(table.find(key));
        } finally {
            release(key);
        }
    }

    /** The snapshots under a world's name, oldest first. */
    public List<Listed> list(String world) throws IOException {
        UUID live;
        try {
            live = catalogue.idOf(world);
        } catch (Refusal e) {
            if (e.kind() != Refusal.Kind.PRECONDITION) throw e;
            // The world's notes are damaged, which is when its snapshots are needed most.
            return list(world, _ -> false);
        }
        if (live != null) table.noteName(new WorldRef(world, live));
        return list(world, id -> !id.equals(live));
    }

    private List<Listed> list(String world, Predicate<UUID> deleted) {
        return table.worlds().entrySet().stream()
                .filter(owner -> owner.getValue().equals(world) && !table.isSeed(owner.getKey()))
                .flatMap(owner -> table.of(owner.getKey()).stream())
                .sorted(Snapshot.OLDEST_FIRST)
                .map(snapshot -> new Listed(world, deleted.test(snapshot.worldId()), snapshot))
                .toList();
    }

    /** The names that have snapshots under them. */
    public SortedSet<String> worlds() {
        return new TreeSet<>(
                Maps.filterKeys(table.worlds(), id -> !table.isSeed(id)).values());
    }

    /** The snapshot of that name under a world's name: the live world's own, or else the newest. */
    public Snapshot find(String world, String name) throws IOException {
        List<Listed> all = list(world).reversed();
        return all.stream()
                .filter(listed -> listed.snapshot().name().equals(name))
                .min(Comparator.comparing(Listed::worldDeleted))
                .orElseThrow(() ->
                        Refusal.notFound("world " + Names.quote(world) + " has no snapshot " + Names.quote(name)
                                + (all.isEmpty()
                                        ? ", nor any other"
                                        : all.stream()
                                                .limit(5)
                                                .map(listed -> Names.quote(
                                                        listed.snapshot().name()))
                                                .collect(Collectors.joining(", ", "; the latest are ", "")))))
                .snapshot();
    }

    /** Keeps a snapshot from being deleted while its files are read. */
    public synchronized Reading read(Snapshot snapshot) {
        checkPresent(snapshot);
        readers.add(snapshot);
        return new Reading(snapshot);
    }

    /** Makes a new world that shares the snapshot's files until it changes. */
    public void restore(Snapshot snapshot, String name) throws IOException {
        try (var _ = read(snapshot)) {
            if (!admin.restore(snapshot, name)) {
                throw new Refusal(
                        Refusal.Kind.EXISTS,
                        "there is a world " + Names.quote(name)
                                + " already; restore under another name, or with --replace");
            }
        }
        LOG.info("Restored snapshot {} as world {}", Names.quote(snapshot.name()), Names.quote(name));
    }

    public void delete(Snapshot snapshot) throws IOException {
        String world = table.worlds().getOrDefault(snapshot.worldId(), "");
        synchronized (this) {
            checkPresent(snapshot);
            if (readers.contains(snapshot) || isNeeded(snapshot)) {
                throw Refusal.precondition("snapshot " + Names.quote(snapshot.name())
                        + " is being exported or restored, or a rollback needs it; try again when that has ended");
            }
            underWay.add(snapshot.key());
        }
        try {
            ballast.spendIfFull();
            proposer.commit(Command.newBuilder().setDeleteSnapshot(snapshot.key()));
            ballast.keep();
        } finally {
            release(snapshot.key());
        }
        LOG.info("Deleted snapshot {} of world {}", Names.quote(snapshot.name()), Names.quote(world));
    }

    /** Drops the old copies of other groups' templates. Clones keep their files. */
    public void expireSeeds() throws IOException {
        Instant oldest = clock.instant().minus(SEEDS_KEPT);
        for (UUID owner : List.copyOf(table.worlds().keySet())) {
            List<Snapshot> all = table.of(owner);
            for (int i = 0; i < all.size() && all.get(i).cause() == Snapshot.Cause.SEED; i++) {
                try {
                    if (i < all.size() - SEEDS_OF_A_TEMPLATE
                            || all.get(i).taken().isBefore(oldest)) delete(all.get(i));
                } catch (Refusal _) { // A clone is being made of it.
                }
            }
        }
    }

    /** A world's own snapshots, oldest first. */
    List<Snapshot> of(@Nullable UUID world) {
        return table.of(world);
    }

    @Nullable
    Snapshot find(SnapshotKey key) {
        return table.find(key);
    }

    Optional<Instant> newest() {
        return table.all()
                .filter(snapshot -> snapshot.cause() != Snapshot.Cause.SEED)
                .map(Snapshot::taken)
                .max(Comparator.naturalOrder());
    }

    /** Whether a rollback that has not ended goes back to it, or is undone by it. */
    boolean isNeeded(Snapshot snapshot) {
        return rollbacks.all().stream()
                .anyMatch(plan ->
                        plan.getTo().equals(snapshot.key()) || Fields.undo(plan).equals(snapshot.key()));
    }

    void countFailure() {
        failures.increment();
    }

    /** The first free name that is made of a prefix and the time. */
    synchronized String freeName(World world, String prefix) throws IOException {
        Set<String> used = usedNames(world);
        String stem = prefix + STAMP.format(clock.instant());
        String free = stem;
        for (int n = 2; used.contains(free); n++) free = stem + "-" + n;
        return free;
    }

    private synchronized SnapshotKey reserve(World world, @Nullable String name) throws IOException {
        if (name != null && usedNames(world).contains(Names.world(name)))
            throw new Refusal(Refusal.Kind.EXISTS, world + " has a snapshot " + Names.quote(name) + " already");
        SnapshotKey key = Fields.snapshot(world.id(), name != null ? name : freeName(world, ""));
        // A name that this machine cannot make a file of must not reach the log.
        var _ = catalogue.folderOf(key.getName());
        underWay.add(key);
        return key;
    }

    /** Without regard to case, since some file systems have none. */
    @GuardedBy("this")
    private Set<String> usedNames(World world) throws IOException {
        Set<String> used = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        list(world.name()).forEach(listed -> used.add(listed.snapshot().name()));
        for (SnapshotKey key : underWay) {
            if (Fields.id(key.getWorld()).equals(world.id())) used.add(key.getName());
        }
        return used;
    }

    private synchronized void release(SnapshotKey key) {
        underWay.remove(key);
    }

    @GuardedBy("this")
    private void checkPresent(Snapshot snapshot) {
        if (underWay.contains(snapshot.key()) || !snapshot.equals(table.find(snapshot.key())))
            throw snapshot.cause() == Snapshot.Cause.SEED
                    ? Refusal.overloaded("this group's copy of the template has just expired; ask again")
                    : Refusal.notFound("snapshot " + Names.quote(snapshot.name()) + " was just deleted");
    }

    /** A snapshot's files, which stay until this is closed. */
    public final class Reading implements AutoCloseable {
        private final Snapshot snapshot;

        private Reading(Snapshot snapshot) {
            this.snapshot = snapshot;
        }

        public Path folder() {
            return table.folder(snapshot);
        }

        /** The keys of the dimensions that have region files in it. */
        public SortedSet<String> dimensions() throws IOException {
            return table.dimensions(snapshot);
        }

        @Override
        public void close() {
            synchronized (Snapshots.this) {
                readers.remove(snapshot);
            }
        }
    }
}
