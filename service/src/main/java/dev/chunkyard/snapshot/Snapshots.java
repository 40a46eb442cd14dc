package dev.chunkyard.snapshot;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.Staging;
import dev.chunkyard.world.Store;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldNotes;
import dev.chunkyard.world.WorldRef;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The snapshots of one store. They belong to a world's id, so they follow it through a rename. When it is deleted they
 * stay, and are found under the name that it last had, beside those of any later world of that name.
 */
public final class Snapshots {
    /** A snapshot under the name of its world, with the rollback that it undoes if that was interrupted. */
    public record Listed(
            String world,
            boolean worldDeleted,
            Snapshot snapshot,
            @Nullable RollbackIntent interrupted) {}

    /** The snapshots of one world id. */
    private static final class Shelf {
        final SortedSet<Snapshot> snapshots = new ConcurrentSkipListSet<>(Snapshot.OLDEST_FIRST);
        volatile String world;

        Shelf(String world) {
            this.world = world;
        }
    }

    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH-mm-ss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);

    private final Store store;
    private final Volume volume;
    private final SnapshotFiles files;
    private final InstantSource clock;
    private final Counter failures;
    private final Map<UUID, Shelf> shelves = new ConcurrentHashMap<>();

    /** Rollbacks that have stopped before their end, by the snapshot that undoes each. */
    private final Map<Snapshot, RollbackIntent> interrupted = new ConcurrentHashMap<>();

    /** Held while shelves change, and while {@link #readers} or {@link #underWay} is used. */
    private final ReentrantLock changing = new ReentrantLock();

    private final List<Snapshot> readers = new ArrayList<>();
    private final List<Snapshot> underWay = new ArrayList<>();

    public Snapshots(Store store, InstantSource clock, MeterRegistry registry) throws IOException {
        this.store = store;
        this.volume = store.volume();
        this.files = new SnapshotFiles(volume, store.folder());
        this.clock = clock;
        for (UUID id : files.worlds()) {
            List<Snapshot> found = files.read(id, interrupted);
            if (found.isEmpty()) continue;
            Shelf shelf = new Shelf(files.readName(id));
            shelf.snapshots.addAll(found);
            shelves.put(id, shelf);
        }
        failures = Counter.builder("chunkyard.snapshot.failures")
                .description("Snapshots that could not be taken")
                .register(registry);
        Gauge.builder(
                        "chunkyard.snapshots",
                        shelves,
                        all -> all.values().stream()
                                .mapToInt(shelf -> shelf.snapshots.size())
                                .sum())
                .description("Snapshots that are kept")
                .register(registry);
        Gauge.builder("chunkyard.rollbacks.interrupted", interrupted, Map::size)
                .description("Rollbacks that stopped halfway, and are neither finished nor undone")
                .register(registry);
        interrupted.forEach(this::warnOf);
        store.lifecycle().onRename(this::noteName);
    }

    /** Takes a snapshot while saves go on. Without a name it is named after the time. */
    @CanIgnoreReturnValue
    public Snapshot create(World world, @Nullable String name, Snapshot.Cause cause) throws IOException {
        return create(world, name, cause, null);
    }

    /** Takes the snapshot that undoes a rollback. Until {@link #settle}, a restart finds that rollback interrupted. */
    Snapshot createUndo(World world, RollbackIntent intent) throws IOException {
        return create(world, null, Snapshot.Cause.ROLLBACK, intent);
    }

    /** Notes that the rollback which {@code undo} undoes has ended, or has been replaced by one that has. */
    void settle(Snapshot undo) throws IOException {
        changing.lock();
        try {
            if (of(undo.worldId()).contains(undo)) files.settle(undo);
            interrupted.remove(undo);
        } finally {
            changing.unlock();
        }
    }

    /** The caller keeps {@code undo} from being deleted. */
    void noteInterrupted(Snapshot undo, RollbackIntent intent) {
        interrupted.put(undo, intent);
        warnOf(undo, intent);
    }

    /** Whether an interrupted rollback may need this snapshot to be finished. */
    boolean isAwaited(Snapshot snapshot) {
        return interrupted.values().stream().anyMatch(intent -> intent.to().equals(snapshot.name()));
    }

    private void warnOf(Snapshot undo, RollbackIntent intent) {
        LOG.warn("{}", intent.advice(shelfOf(undo).world, undo.name()));
    }

    private Snapshot create(
            World world, @Nullable String name, Snapshot.Cause cause, @Nullable RollbackIntent unfinished)
            throws IOException {
        Snapshot snapshot = reserve(world, name, cause);
        try {
            store.room().checkDisk();
            try (Staging.Folder staged = store.staging().newFolder()) {
                files.describe(snapshot, unfinished, staged);
                store.lifecycle().link(world, staged);
                publish(world, snapshot, staged);
            }
        } catch (IOException e) {
            failures.increment();
            throw e;
        } finally {
            release(underWay, snapshot);
        }
        LOG.info("Took snapshot {} of {}", Names.quote(snapshot.name()), world);
        return snapshot;
    }

    /** The snapshots under a world's name, oldest first. */
    public List<Listed> list(String world) throws IOException {
        UUID live;
        try {
            live = store.catalogue().idOf(world);
        } catch (Refusal e) {
            if (e.kind() != Refusal.Kind.PRECONDITION) throw e;
            // The world's notes are damaged, which is when its snapshots are needed most.
            return list(world, null, _ -> false);
        }
        if (live != null) noteName(new WorldRef(world, live));
        return list(world, live, id -> !id.equals(live));
    }

    private List<Listed> list(String world, @Nullable UUID live, Predicate<UUID> deleted) {
        List<Listed> found = new ArrayList<>();
        shelves.forEach((id, shelf) -> {
            if (!id.equals(live) && !shelf.world.equals(world)) return;
            shelf.snapshots.forEach(
                    snapshot -> found.add(new Listed(world, deleted.test(id), snapshot, interrupted.get(snapshot))));
        });
        found.sort(Comparator.comparing(Listed::snapshot, Snapshot.OLDEST_FIRST));
        return found;
    }

    /** The names that have snapshots under them. */
    public SortedSet<String> worlds() {
        return shelves.values().stream().map(shelf -> shelf.world).collect(Collectors.toCollection(TreeSet::new));
    }

    /** The snapshot of that name under a world's name: the live world's own, or else the newest. */
    public Snapshot find(String world, String name) throws IOException {
        List<Listed> all = list(world).reversed();
        return all.stream()
                .filter(listed -> listed.snapshot().name().equals(name))
                .min(Comparator.comparing(Listed::worldDeleted))
                .orElseThrow(() -> new Refusal(
                        Refusal.Kind.NOT_FOUND,
                        "world " + Names.quote(world) + " has no snapshot " + Names.quote(name)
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
    public Reading read(Snapshot snapshot) {
        changing.lock();
        try {
            shelfOf(snapshot);
            readers.add(snapshot);
            return new Reading(snapshot);
        } finally {
            changing.unlock();
        }
    }

    /** Makes a new world that shares the snapshot's files until it changes. */
    public void restore(Snapshot snapshot, String name) throws IOException {
        Refusal taken = new Refusal(
                Refusal.Kind.EXISTS,
                "there is a world " + Names.quote(name)
                        + " already; restore under another name, or use `chunkyard rollback`");
        if (store.catalogue().exists(name)) throw taken;
        store.room().checkDisk();
        try (Reading reading = read(snapshot);
                Staging.Folder staged = store.staging().newFolder()) {
            Path manifest = reading.folder().resolve(WorldNotes.SNAPSHOT_FILE);
            volume.linkTree(reading.folder(), staged.path(), path -> !path.equals(manifest));
            if (!store.lifecycle().publish(staged, name, snapshot.sky())) throw taken;
        }
        LOG.info("Restored snapshot {} as world {}", Names.quote(snapshot.name()), Names.quote(name));
    }

    public void delete(Snapshot snapshot) throws IOException {
        volume.deleteTree(discard(snapshot));
        changing.lock();
        try {
            if (!shelves.containsKey(snapshot.worldId())) files.removeIfEmpty(snapshot.worldId());
        } finally {
            changing.unlock();
        }
    }

    /** A world's own snapshots, oldest first. A world that was never opened has no id, and none. */
    List<Snapshot> of(@Nullable UUID world) {
        return world != null && shelves.get(world) instanceof Shelf shelf ? List.copyOf(shelf.snapshots) : List.of();
    }

    Optional<Instant> newest() {
        return shelves.values().stream()
                .flatMap(shelf -> shelf.snapshots.stream())
                .map(Snapshot::taken)
                .max(Comparator.naturalOrder());
    }

    void countFailure() {
        failures.increment();
    }

    private Snapshot reserve(World world, @Nullable String name, Snapshot.Cause cause) throws IOException {
        changing.lock();
        try {
            // Without regard to case, since some file systems have none.
            Set<String> used = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
            list(world.name()).forEach(listed -> used.add(listed.snapshot().name()));
            underWay.stream()
                    .filter(other -> other.worldId().equals(world.ref().id()))
                    .forEach(other -> used.add(other.name()));
            if (name != null && used.contains(Names.world(name))) {
                throw new Refusal(Refusal.Kind.EXISTS, world + " has a snapshot " + Names.quote(name) + " already");
            }
            Instant now = clock.instant().truncatedTo(ChronoUnit.MILLIS);
            String stem = name != null
                    ? name
                    : (cause == Snapshot.Cause.ROLLBACK ? "before-rollback-" : "") + STAMP.format(now);
            String free = stem;
            for (int n = 2; used.contains(free); n++) free = stem + "-" + n;
            Snapshot snapshot = new Snapshot(
                    world.ref().id(), free, now, cause, world.notes().sky());
            underWay.add(snapshot);
            return snapshot;
        } finally {
            changing.unlock();
        }
    }

    private void publish(World world, Snapshot snapshot, Staging.Folder staged) throws IOException {
        changing.lock();
        try {
            Shelf shelf = shelves.get(snapshot.worldId());
            if (shelf == null) {
                files.create(world.ref());
                shelf = new Shelf(world.name());
            }
            volume.rename(staged.path(), files.folder(snapshot));
            shelf.snapshots.add(snapshot);
            shelves.put(snapshot.worldId(), shelf);
        } finally {
            changing.unlock();
        }
    }

    private Path discard(Snapshot snapshot) throws IOException {
        changing.lock();
        try {
            Shelf shelf = shelfOf(snapshot);
            if (readers.contains(snapshot)) {
                throw new Refusal(
                        Refusal.Kind.PRECONDITION,
                        "snapshot " + Names.quote(snapshot.name())
                                + " is being exported or restored, or a rollback needs it; try again when that has ended");
            }
            Path trash = files.discard(snapshot);
            shelf.snapshots.remove(snapshot);
            interrupted.remove(snapshot);
            if (shelf.snapshots.isEmpty()) shelves.remove(snapshot.worldId());
            LOG.info("Deleted snapshot {} of world {}", Names.quote(snapshot.name()), Names.quote(shelf.world));
            return trash;
        } finally {
            changing.unlock();
        }
    }

    /** Also mends what a crash just after a rename left, and a rename of the folder by hand. */
    private void noteName(WorldRef world) {
        changing.lock();
        try {
            if (!(shelves.get(world.id()) instanceof Shelf shelf) || shelf.world.equals(world.name())) return;
            shelf.world = world.name();
            files.writeName(world);
        } catch (IOException e) {
            LOG.warn(
                    "Could not note the new name of world {} beside its snapshots: {}",
                    Names.quote(world.name()),
                    e.toString());
        } finally {
            changing.unlock();
        }
    }

    private Shelf shelfOf(Snapshot snapshot) {
        if (shelves.get(snapshot.worldId()) instanceof Shelf shelf && shelf.snapshots.contains(snapshot)) return shelf;
        throw new Refusal(Refusal.Kind.NOT_FOUND, "snapshot " + Names.quote(snapshot.name()) + " was just deleted");
    }

    private void release(List<Snapshot> held, Snapshot snapshot) {
        changing.lock();
        try {
            held.remove(snapshot);
        } finally {
            changing.unlock();
        }
    }

    /** A snapshot's files, which stay until this is closed. */
    public final class Reading implements AutoCloseable {
        private final Snapshot snapshot;

        private Reading(Snapshot snapshot) {
            this.snapshot = snapshot;
        }

        public Path folder() {
            return files.folder(snapshot);
        }

        @Override
        public void close() {
            release(readers, snapshot);
        }
    }
}
