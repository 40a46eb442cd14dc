package dev.chunkyard.catalogue;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Striped;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.world.ChangesState;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldNotes;
import dev.chunkyard.world.WorldRef;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The worlds under one folder, and those of them that are open. Nothing is read until a world is asked for, and an idle
 * one is dropped, so their number costs nothing.
 *
 * <p>A folder that was put there by hand is this node's own affair: it is registered, with a new id if it has none or has
 * another world's, without a command. In a cluster the {@link Roster} keeps it out instead.
 */
public final class Catalogue {
    private static final Logger LOG = LoggerFactory.getLogger(Catalogue.class);

    /** A world's next content. Once this folder is there the replacement has happened, and a start completes it. */
    private static final String INCOMING = ".incoming";

    /** Where such a start puts the old content. */
    private static final String OUTGOING = ".outgoing";

    /** By folded name: on some file systems two spellings are one folder, which must not be opened twice. */
    private final Map<String, World> open = new ConcurrentHashMap<>();

    private final Map<UUID, World> openById = new ConcurrentHashMap<>();

    /** Open worlds whose ids the disk has not taken yet. They can be read. */
    private final Set<World> unregistered = ConcurrentHashMap.newKeySet();

    /** Deleted worlds that the journals may still name, and whether each id must stay taken afterwards. */
    private final Map<UUID, Boolean> deleted = new ConcurrentHashMap<>();

    /** Why each world that lacks some of the log may not be opened. */
    private final Map<UUID, Refusal> closed = new ConcurrentHashMap<>();

    /** Held while what a name stands for changes. Only a folder step takes two. */
    private final Striped<Lock> nameLocks = Striped.lock(256);

    private final ReentrantLock registering = new ReentrantLock();
    private final Cache<UUID, Long> revisions =
            Caffeine.newBuilder().maximumSize(4096).executor(Runnable::run).build();
    private final AtomicLong unlogged = new AtomicLong();
    private volatile boolean shutDown;

    private final Volume volume;
    private final Path folder;
    private final WorldIds ids;
    private final @Nullable Roster roster;
    private final Regions regions;
    private final ChunkCache cache;
    private final Views views;
    private final Supplier<UUID> newIds;

    public Catalogue(
            Volume volume,
            Path folder,
            WorldIds ids,
            @Nullable Roster roster,
            Regions regions,
            ChunkCache cache,
            Views views,
            Supplier<UUID> newIds,
            MeterRegistry registry) {
        this.volume = volume;
        this.folder = folder;
        this.ids = ids;
        this.roster = roster;
        this.regions = regions;
        this.cache = cache;
        this.views = views;
        this.newIds = newIds;

        Gauge.builder("chunkyard.worlds.open", open, Map::size)
                .description("Worlds that are in memory")
                .register(registry);
    }

    /** All names, sorted. */
    public List<String> names() throws IOException {
        if (roster != null) return roster.names();
        return volume.list(folder).stream().filter(Names::isWorld).toList();
    }

    /** The names that start with a prefix and come after another, sorted. In a cluster only those that are read cost time. */
    public Stream<String> names(String prefix, String after) throws IOException {
        Stream<String> later = roster != null
                ? roster.namesFrom(Comparators.max(prefix, after))
                : names().stream().filter(name -> name.compareTo(prefix) >= 0);
        return later.filter(name -> name.compareTo(after) > 0).takeWhile(name -> name.startsWith(prefix));
    }

    /** How many worlds there are. */
    public int size() throws IOException {
        return roster != null ? roster.size() : names().size();
    }

    public boolean exists(String name) throws IOException {
        Path path = folderOf(name);
        return roster != null ? roster.has(name) : volume.isDirectory(path);
    }

    /** The id of the world that has the name now, without opening it. Null if there is none, or it has no id yet. */
    public @Nullable UUID idOf(String name) throws IOException {
        if (open.get(fold(name)) instanceof World world && world.name().equals(name)) return world.id();
        return exists(name)
                        && WorldNotes.read(volume, folderOf(name)) instanceof WorldNotes notes
                        && !isCopy(notes.id(), name)
                ? notes.id()
                : null;
    }

    /** The name of the world with an id, without opening it. Null if there is none. */
    public @Nullable String nameOf(UUID id) throws IOException {
        if (openById.get(id) instanceof World world && !world.isRetired()) return world.name();
        for (String name : Objects.requireNonNullElse(ids.names(id), List.<String>of())) {
            if (exists(name)
                    && WorldNotes.read(volume, folderOf(name)) instanceof WorldNotes notes
                    && notes.id().equals(id)) return name;
        }
        return null;
    }

    /** Borrows the world that has the name now. */
    public World open(String name) throws IOException {
        return unlessClosed(borrow(name));
    }

    private World borrow(String name) throws IOException {
        World world = open.get(fold(name));
        if (world != null && world.name().equals(name) && world.tryBorrow()) return world;
        try (var _ = lock(name)) {
            if (!exists(name)) throw new Refusal(Refusal.Kind.NO_WORLD, "there is no world " + Names.quote(name));
            world = open.get(fold(name));
            if (world != null && !world.name().equals(name)) {
                throw Refusal.precondition(
                        Names.quote(name) + " differs only in spelling from the open " + world + "; use that name");
            }
            while (world == null || !world.tryBorrow()) world = read(name);
            return world;
        }
    }

    /** Borrows the world with an id. Null if there is none. */
    public @Nullable World find(UUID id) throws IOException {
        return findEvenIfClosed(id) instanceof World world ? unlessClosed(world) : null;
    }

    /** For the state machine, which gives a closed world what it lacks. */
    public @Nullable World findEvenIfClosed(UUID id) throws IOException {
        if (openById.get(id) instanceof World world && world.tryBorrow()) return world;
        if (!(nameOf(id) instanceof String name)) return null;
        World world = borrow(name);
        if (world.id().equals(id)) return world;
        world.close();
        throw World.gone(name);
    }

    /** Refuses a world to all who ask, until {@link #reopen}. Returns what they are told. */
    @ChangesState
    public Refusal keepClosed(UUID id, Exception cause) {
        var refusal = Refusal.precondition("the world with id " + id + " is closed until its saves can be replayed: "
                + (cause instanceof Refusal ? cause.getMessage() : cause));
        closed.put(id, refusal);
        if (roster != null) roster.diverged(String.valueOf(refusal.getMessage()));
        return refusal;
    }

    @ChangesState
    public void reopen(UUID id) {
        closed.remove(id);
    }

    private World unlessClosed(World world) {
        if (!(closed.get(world.id()) instanceof Refusal refusal)) return world;
        world.close();
        throw new Refusal(refusal.kind(), world + " cannot be opened: " + refusal.getMessage());
    }

    /** Borrows the very world that {@code ref} was made for. */
    public World open(WorldRef ref) throws IOException {
        World world = open(ref.name());
        if (world.ref().equals(ref)) return world;
        world.close();
        throw World.gone(ref.name());
    }

    /** The snapshot of that name under a world's name. Without an id it is the live world's own, or else the newest. */
    public Snapshot snapshot(String world, @Nullable UUID id, String name) throws IOException {
        return views.find(world, id, idOf(world), name);
    }

    /** Borrows a view of that {@link #snapshot}, which must only be read. */
    public World openSnapshot(String world, @Nullable UUID id, String name) throws IOException {
        return views.borrow(snapshot(world, id, name), world);
    }

    /** A view of a scratch folder that holds a world at one moment. */
    public Views.View view(Staging.Folder linked, World world) {
        return views.of(linked, world.ref(), world.notes().sky());
    }

    /** A number that stays the same only while the world does, by which shards keep a template. */
    public long revision(World world) {
        if (world.shows() instanceof World.Shown shown) return shown.revision();
        return Hashes.mix(
                revisions.get(world.id(), _ -> ThreadLocalRandom.current().nextLong()),
                world.notes().replacedAt());
    }

    /** Says that a load may return something else from now on. */
    public void changed(World world) {
        changed(world.id());
    }

    /** Also before a folder step, which a follower may end sooner. */
    public void changed(UUID world) {
        revisions.invalidate(world);
    }

    /** Says that a world's files have changed in a way that no command tells of. */
    public void noteUnlogged() {
        unlogged.incrementAndGet();
    }

    /** How often that has happened since the start. */
    public long unloggedChanges() {
        return unlogged.get();
    }

    public Collection<World> openWorlds() {
        return open.values();
    }

    public boolean isRegistered(World world) {
        return !unregistered.contains(world);
    }

    /** Makes the world's id durable, if it is not, before anything that is stored names it. */
    public void register(World world) throws IOException {
        if (!unregistered.contains(world)) return;
        try (var _ = Locked.hold(registering)) {
            if (!unregistered.contains(world)) return;
            // The notes may have been left unsynced by a killed process.
            if (WorldNotes.read(volume, world.folder()) instanceof WorldNotes notes
                    && notes.id().equals(world.id())) volume.syncDirectory(world.folder());
            else world.notes().write(volume, world.folder());
            ids.put(world.id(), List.of(world.name()));
            unregistered.remove(world);
            noteUnlogged();
        }
    }

    /** Makes a folder, whose content is synced, a world by one rename. The name must be free. */
    @ChangesState
    public void add(Path staged, String name, WorldNotes notes) throws IOException {
        notes.write(volume, staged);
        ids.put(notes.id(), List.of(name));
        try (var _ = lock(name)) {
            if (roster != null) roster.clear(name);
            volume.rename(staged, folderOf(name));
            if (roster != null) roster.add(name, notes.id());
        }
    }

    /** The name must be free, and the caller holds the world's files. This retires {@code world}. */
    @ChangesState
    public void rename(World world, String name) throws IOException {
        ids.put(world.id(), List.of(name, world.name()));
        try (var _ = lock(name)) {
            if (roster != null) roster.clear(name);
            moveAway(world, folderOf(name));
            if (roster != null) roster.add(name, world.id());
        } finally {
            // Otherwise a copy that is given the new name later would pass for this world.
            if (!world.isRetired()) ids.put(world.id(), List.of(world.name()));
        }
    }

    /** Moves a world into {@code trash}. With {@code keepId}, no copy of its folder will ever inherit the id. */
    @ChangesState
    public void remove(World world, Path trash, boolean keepId) throws IOException {
        noteDeleted(world.id(), keepId);
        moveAway(world, trash);
        ids.put(world.id(), List.of());
    }

    /** Moves a world's folder to another group's, which is not durable yet. Returns the world if it was open, retired. */
    @ChangesState
    public @Nullable World moveOut(String name, Path worlds) throws IOException {
        while (true) {
            World world = openAs(name);
            try (var _ = world == null ? null : Locked.hold(world.files());
                    var _ = lock(name)) {
                if (!Objects.equals(world, openAs(name))) continue;
                if (world != null) {
                    world.retireAsMoved();
                    open.remove(fold(name), world);
                    openById.remove(world.id(), world);
                    regions.forget(foldersOf(List.of(world)));
                }
                volume.move(folderOf(name), worlds.resolve(name));
                if (roster != null) roster.remove(name);
                return world;
            }
        }
    }

    private @Nullable World openAs(String name) {
        return open.get(fold(name)) instanceof World world && world.name().equals(name) ? world : null;
    }

    /** Durably gives another group these worlds' ids, before their folders follow. */
    @ChangesState
    public void shareIds(Collection<UUID> worlds, WorldIds other) throws IOException {
        for (UUID id : worlds) other.copyFrom(ids, id);
        other.makeDurable();
    }

    /** Ends {@link #moveOut} for these worlds, once their new place is durable. */
    @ChangesState
    public void forgetMoved(Collection<UUID> worlds) throws IOException {
        cache.forgetRetired();
        for (UUID id : worlds) ids.remove(id);
        ids.makeDurable();
    }

    /** Ends the work of whoever still holds a world or asks for one, since the folder may be replaced next. */
    public void shutDown() {
        shutDown = true;
        open.values().forEach(World::retireAsMoved);
    }

    /** Keeps copies from inheriting an id until {@link #release}: a replay would give them its saves and headers. */
    public void noteDeleted(UUID id, boolean keepId) {
        deleted.put(id, keepId);
    }

    public Set<UUID> deleted() {
        return Set.copyOf(deleted.keySet());
    }

    /** Says that the journals no longer name a world that was {@link #deleted}. */
    public void release(UUID id) {
        try {
            // If it is there, the deletion failed.
            if (nameOf(id) == null) {
                if (deleted.getOrDefault(id, true)) ids.put(id, List.of());
                else ids.remove(id);
            }
            deleted.remove(id);
        } catch (IOException | Refusal e) {
            LOG.warn("Could not put away the id {} of a deleted world: {}", id, e.toString());
        }
    }

    /**
     * Gives a world the synced content of a staged folder, and moves the old into {@code trash}. The caller holds the
     * world's files. This retires {@code world}.
     */
    @ChangesState
    public void replace(World world, Path staged, WorldNotes notes, Path trash) throws IOException {
        notes.write(volume, staged);
        try (var _ = lock(world.name())) {
            volume.rename(staged, folder.resolve(INCOMING));
            world.retireAsReplaced();
            forget(List.of(world));
            try {
                moveIn(world.name(), trash);
            } catch (IOException e) {
                // The next start would put the new content over whatever was saved meanwhile.
                throw volume.stop(e);
            }
        }
    }

    /** Completes a replacement that a crash interrupted. That must be done before any world is read. */
    public void finishReplacement() throws IOException {
        Path outgoing = folder.resolve(OUTGOING);
        if (WorldNotes.read(volume, folder.resolve(INCOMING)) instanceof WorldNotes notes
                && ids.names(notes.id()) instanceof List<String> names
                && !names.isEmpty()) {
            volume.deleteTree(outgoing);
            moveIn(names.getFirst(), outgoing);
        }
        try {
            if (volume.isDirectory(outgoing)) volume.deleteTree(outgoing);
        } catch (IOException e) {
            LOG.warn("Could not remove {}, which the next start will: {}", outgoing, e.toString());
        }
    }

    private void moveIn(String name, Path trash) throws IOException {
        if (volume.isDirectory(folderOf(name))) volume.rename(folderOf(name), trash);
        volume.rename(folder.resolve(INCOMING), folderOf(name));
    }

    public Path folderOf(String name) {
        try {
            return folder.resolve(Names.world(name));
        } catch (InvalidPathException e) {
            throw Refusal.invalid(
                    Names.quote(name) + " cannot be a file name here; start the server in a UTF-8 locale");
        }
    }

    /** Drops the worlds that nobody has used for a while and that have nothing to write. */
    public void closeIdle(Duration idle) {
        long since = System.nanoTime() - idle.toNanos();
        views.closeIdleSince(since);
        forget(open.values().stream()
                .filter(world -> !unregistered.contains(world) && world.retireIfIdleSince(since))
                .toList());
    }

    private Locked lock(String name) {
        return Locked.hold(nameLocks.get(fold(name)));
    }

    private void moveAway(World world, Path target) throws IOException {
        try (var _ = lock(world.name())) {
            // Windows cannot rename a folder that holds an open file.
            regions.closeUnused(foldersOf(List.of(world)));
            volume.move(world.folder(), target);
            if (roster != null) roster.remove(world.name());
            world.retire();
            forget(List.of(world));
            volume.syncDirectory(folder);
        }
    }

    /** Drops all that is held for retired worlds. */
    private void forget(List<World> worlds) {
        if (worlds.isEmpty()) return;
        for (World world : worlds) {
            open.remove(fold(world.name()), world);
            openById.remove(world.id(), world);
        }
        cache.forgetRetired();
        regions.forget(foldersOf(worlds));
    }

    private static Predicate<RegionFolder> foldersOf(List<World> worlds) {
        Set<Path> folders = worlds.stream().map(World::folder).collect(Collectors.toSet());
        return regions -> folders.contains(regions.world());
    }

    private World read(String name) throws IOException {
        if (shutDown) throw World.elsewhere(name);
        Path path = folderOf(name);
        WorldNotes notes = WorldNotes.read(volume, path);
        if (notes != null
                && !(openById.get(notes.id()) instanceof World owner && !owner.isRetired())
                && ids.names(notes.id()) instanceof List<String> names
                && names.indexOf(name) == 0) return keep(new World(volume, regions, path, name, notes));
        if (roster != null && (notes == null || ids.names(notes.id()) == null || isCopy(notes.id(), name)))
            throw roster.lost(name);
        World world;
        try (var _ = Locked.hold(registering)) {
            if (notes == null) {
                notes = WorldNotes.fresh(newIds.get(), Map.of());
            } else if (isCopy(notes.id(), name)) {
                LOG.info("World {} is a copy of another's folder, and gets an id of its own", Names.quote(name));
                notes = WorldNotes.fresh(newIds.get(), notes.sky());
            }
            world = new World(volume, regions, path, name, notes);
            unregistered.add(world);
            keep(world);
        }
        try {
            register(world);
        } catch (IOException e) {
            LOG.warn("The id of {} cannot be stored, so it takes no saves for now: {}", world, e.toString());
        }
        return world;
    }

    @CanIgnoreReturnValue
    private World keep(World world) {
        openById.put(world.id(), world);
        open.put(fold(world.name()), world);
        return world;
    }

    /** Whether another world has this id, or had it until it was deleted. If none does, the folder was renamed by hand. */
    private boolean isCopy(UUID id, String name) throws IOException {
        try {
            return nameOf(id) instanceof String owner
                    ? !fold(owner).equals(fold(name))
                    : deleted.containsKey(id) || List.of().equals(ids.names(id));
        } catch (Refusal _) {
            // The owner is there, with damaged notes.
            return true;
        }
    }

    private static String fold(String name) {
        return Normalizer.normalize(name, Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
    }
}
