package dev.chunkyard.world;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.Regions;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The worlds under one folder, and those of them that are open. Nothing is read until a world is asked for, and an idle
 * one is dropped, so their number costs nothing. {@link Lifecycle} makes, renames and deletes them.
 */
public final class Catalogue {
    private static final int REVISIONS_KEPT = 4096;

    private final Volume volume;
    private final Path folder;
    private final Regions regions;
    private final ChunkCache cache;
    /** By folded name: on some file systems two spellings are one folder, which must not be opened twice. */
    private final Map<String, World> open = new ConcurrentHashMap<>();

    private final List<ReentrantLock> nameLocks =
            Stream.generate(ReentrantLock::new).limit(256).toList();

    @GuardedBy("revisions")
    private final LinkedHashMap<WorldRef, Long> revisions = new LinkedHashMap<>(16, 0.75f, true);

    Catalogue(Volume volume, Path folder, Regions regions, ChunkCache cache, MeterRegistry registry) {
        this.volume = volume;
        this.folder = folder;
        this.regions = regions;
        this.cache = cache;
        Gauge.builder("chunkyard.worlds.open", open, Map::size)
                .description("Worlds that are in memory")
                .register(registry);
    }

    /** All names, sorted. */
    public List<String> names() throws IOException {
        return volume.list(folder).stream().filter(Names::isWorld).toList();
    }

    public boolean exists(String name) throws IOException {
        return volume.isDirectory(folderOf(name));
    }

    /** The id of the world that has the name now, without opening it. Null if there is none, or it has no id yet. */
    public @Nullable UUID idOf(String name) throws IOException {
        return exists(name) && WorldNotes.read(volume, folderOf(name)) instanceof WorldNotes notes ? notes.id() : null;
    }

    /** Borrows the world that has the name now. */
    public World open(String name) throws IOException {
        World world = open.get(fold(name));
        if (world != null && world.name().equals(name) && world.tryBorrow()) return world;
        ReentrantLock lock = lockOf(name);
        lock.lock();
        try {
            if (!exists(name)) throw new Refusal(Refusal.Kind.NO_WORLD, "there is no world " + Names.quote(name));
            world = open.get(fold(name));
            if (world != null && !world.name().equals(name)) {
                throw new Refusal(
                        Refusal.Kind.PRECONDITION,
                        Names.quote(name) + " differs only in spelling from the open " + world + "; use that name");
            }
            while (world == null || !world.tryBorrow()) {
                world = read(name);
                open.put(fold(name), world);
            }
            return world;
        } finally {
            lock.unlock();
        }
    }

    /** Borrows the very world that {@code ref} was made for. */
    public World open(WorldRef ref) throws IOException {
        World world = open(ref.name());
        if (world.ref().equals(ref)) return world;
        world.close();
        throw World.gone(ref.name());
    }

    /** A number that stays the same only while the world does, by which shards keep a template. */
    public long revision(World world) {
        synchronized (revisions) {
            if (revisions.size() > REVISIONS_KEPT) revisions.pollFirstEntry();
            return revisions.computeIfAbsent(
                    world.ref(), _ -> ThreadLocalRandom.current().nextLong());
        }
    }

    void changed(World world) {
        synchronized (revisions) {
            revisions.remove(world.ref());
        }
    }

    Collection<World> openWorlds() {
        return open.values();
    }

    Path folderOf(String name) {
        try {
            return folder.resolve(Names.world(name));
        } catch (InvalidPathException e) {
            throw new Refusal(
                    Refusal.Kind.INVALID,
                    Names.quote(name) + " cannot be a file name here; start the server in a UTF-8 locale");
        }
    }

    /** Held while what a name stands for changes. Two are taken in the order of {@link #lockIndex}. */
    ReentrantLock lockOf(String name) {
        return nameLocks.get(lockIndex(name));
    }

    int lockIndex(String name) {
        return Math.floorMod(fold(name).hashCode(), nameLocks.size());
    }

    /** Drops the worlds that nobody has used for a while and that have nothing to write. */
    void closeIdle(Duration idle) {
        long since = System.nanoTime() - idle.toNanos();
        forget(open.values().stream()
                .filter(world -> world.retireIfIdleSince(since))
                .toList());
    }

    /** Drops all that is held for retired worlds. */
    void forget(List<World> worlds) {
        if (worlds.isEmpty()) return;
        worlds.forEach(world -> open.remove(fold(world.name()), world));
        cache.forgetRetired();
        regions.forget(foldersOf(worlds));
    }

    void closeFiles(World world) {
        regions.closeUnused(foldersOf(List.of(world)));
    }

    private static Predicate<RegionFolder> foldersOf(List<World> worlds) {
        Set<Path> folders = worlds.stream().map(World::folder).collect(Collectors.toSet());
        return regions -> folders.contains(regions.world());
    }

    private World read(String name) throws IOException {
        Path path = folderOf(name);
        WorldNotes notes = WorldNotes.read(volume, path);
        if (notes == null) {
            notes = WorldNotes.fresh(Map.of());
            notes.write(volume, path);
        } else if (!volume.isStopped()) {
            // Records are about to name this id, which a killed process may have left unsynced.
            volume.syncDirectory(path);
        }
        return new World(volume, regions, path, name, notes);
    }

    private static String fold(String name) {
        return Normalizer.normalize(name, Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
    }
}
