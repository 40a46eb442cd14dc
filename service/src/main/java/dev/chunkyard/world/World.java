package dev.chunkyard.world;

import com.google.common.collect.MapMaker;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Locked;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** An open world, lent out by the catalogue: close it to give it back. */
public final class World implements AutoCloseable {
    /** What a read-only view shows: a snapshot of a world, or with an empty name that world at some moment. */
    public record Shown(UUID world, String snapshot, long revision) {}

    private static final int MAX_DIMENSIONS = 256;

    private final Volume volume;
    private final Regions regions;
    private final Path folder;
    private final WorldRef ref;
    private final WorldTags tags;
    private final @Nullable Shown shows;
    private final ReentrantLock files = new ReentrantLock();
    private final ReentrantLock describing = new ReentrantLock();

    /** One that holds nothing stays only while somebody uses it. */
    private final Map<String, Dimension> dimensions =
            new MapMaker().weakValues().makeMap();

    private final Set<Dimension> withChunks = ConcurrentHashMap.newKeySet();
    private final AtomicInteger busyChunks = new AtomicInteger();
    private final AtomicLong dirtyBytes = new AtomicLong();
    private volatile WorldNotes notes;
    private volatile WorldNotes storedNotes;

    /** Renamed, deleted, or dropped from memory. */
    private volatile boolean retired;

    private volatile boolean replaced;
    private volatile boolean moved;

    @GuardedBy("this")
    private int borrowers;

    @GuardedBy("this")
    private long lastUsedNanos = System.nanoTime();

    public World(Volume volume, Regions regions, Path folder, String name, WorldNotes notes) {
        this(volume, regions, folder, name, notes, null);
    }

    public World(Volume volume, Regions regions, Path folder, String name, WorldNotes notes, @Nullable Shown shows) {
        this.shows = shows;
        this.volume = volume;
        this.regions = regions;
        this.folder = folder;
        this.ref = new WorldRef(name, notes.id());
        this.notes = notes;
        this.storedNotes = notes;
        this.tags = new WorldTags(volume, folder.resolve("level.dat"));
    }

    public WorldRef ref() {
        return ref;
    }

    public UUID id() {
        return ref.id();
    }

    public String name() {
        return ref.name();
    }

    /** Null unless this is a view, whose folder is scratch and whose id no command names. */
    public @Nullable Shown shows() {
        return shows;
    }

    /**
     * Turns a light hash into what shards get, and back. It differs for each content that the world has had, so a shard
     * never seems to have a chunk that it loaded before a replacement, whatever its version and light.
     */
    public long salted(long lightHash) {
        return notes.replacedAt() == 0 ? lightHash : lightHash ^ Hashes.mix(0, notes.replacedAt());
    }

    public Path folder() {
        return folder;
    }

    /** Held while the world's files change, or must not. */
    public ReentrantLock files() {
        return files;
    }

    public WorldNotes notes() {
        return notes;
    }

    public Map<String, Nbt> tags() throws IOException {
        return tags.visible();
    }

    public WorldTags tagFile() {
        return tags;
    }

    /** How many rollbacks have ended in the world. */
    public int rollbacks() {
        return notes.rollbackCount();
    }

    @ChangesState
    public void setNotes(WorldNotes changed) {
        notes = changed;
        dimensions.forEach((key, dimension) -> dimension.hasSky = changed.sky().getOrDefault(key, dimension.hasSky));
    }

    /** The notes, if their file lacks something. */
    @SuppressWarnings("ReferenceEquality")
    public @Nullable WorldNotes unstoredNotes() {
        WorldNotes now = notes;
        return now == storedNotes ? null : now;
    }

    public void storeNotes(WorldNotes captured) throws IOException {
        captured.write(volume, folder);
        storedNotes = captured;
    }

    /** The keys of the dimensions that hold chunks, or were created. */
    public SortedSet<String> dimensionKeys() throws IOException {
        SortedSet<String> keys = Layout.dimensions(volume, folder);
        keys.addAll(notes.sky().keySet());
        withChunks.forEach(dimension -> keys.add(dimension.key));
        return keys;
    }

    /** A dimension, which is empty if nothing was ever saved to it. */
    public Dimension dimension(String name) throws IOException {
        if (dimensions.get(name) instanceof Dimension known) return known;
        String key = Names.dimension(name);
        try (var _ = Locked.hold(describing)) {
            if (dimensions.get(key) instanceof Dimension known) return known;
            var regionFiles = new RegionFolder(folder, Layout.regionFolder(volume, folder, key), name(), key);
            Dimension dimension = new Dimension(
                    key,
                    regionFiles,
                    notes.sky().get(key) instanceof Boolean noted
                            ? noted
                            : SkyProbe.hasSky(volume, regions, regionFiles, key));
            if (!regionFiles.list(volume).isEmpty()) withChunks.add(dimension);
            dimensions.put(key, dimension);
            // It may have been created meanwhile.
            dimension.hasSky = notes.sky().getOrDefault(key, dimension.hasSky);
            return dimension;
        }
    }

    /** Counts its cached chunks that are pinned or dirty, and the heap of those that are dirty. */
    public void countCached(int busy, long dirty) {
        busyChunks.addAndGet(busy);
        dirtyBytes.addAndGet(dirty);
    }

    public long dirtyBytes() {
        return dirtyBytes.get();
    }

    /** Whether its files lack something. */
    public boolean isDirty() {
        return dirtyBytes() > 0 || tags.unstored() != null || unstoredNotes() != null;
    }

    public boolean isRetired() {
        return retired;
    }

    /** Throws if the world was renamed, deleted or replaced, so that what was just read may be a successor's. */
    public void checkPresent() {
        if (!retired) return;
        if (moved) throw elsewhere(name());
        throw replaced ? Refusal.overloaded(this + " has just got new content; ask again") : gone(ref.name());
    }

    public static Refusal elsewhere(String name) {
        return new Refusal(Refusal.Kind.ELSEWHERE, "world " + Names.quote(name) + " lies elsewhere in the cluster");
    }

    public static Refusal gone(String name) {
        return new Refusal(
                Refusal.Kind.NO_WORLD,
                "world " + Names.quote(name) + " was deleted, renamed or replaced since it was opened");
    }

    public synchronized void retire() {
        retired = true;
    }

    /** Retires it for another with the same name and id, which callers may turn to. */
    public void retireAsReplaced() {
        replaced = true;
        retire();
    }

    /** Retires it here. It lives on in another group, or on other nodes. */
    public void retireAsMoved() {
        moved = true;
        retire();
    }

    public synchronized boolean retireIfIdleSince(long nanos) {
        if (borrowers > 0 || lastUsedNanos - nanos > 0 || busyChunks.get() > 0 || isDirty()) return false;
        retire();
        return true;
    }

    public synchronized boolean tryBorrow() {
        if (!retired) borrowers++;
        return !retired;
    }

    @Override
    public synchronized void close() {
        borrowers--;
        lastUsedNanos = System.nanoTime();
    }

    @Override
    public String toString() {
        return (shows == null || shows.snapshot().isEmpty() ? "" : "snapshot " + Names.quote(shows.snapshot()) + " of ")
                + "world " + Names.quote(ref.name());
    }

    /** One dimension of an open world. */
    public final class Dimension {
        private final String key;
        private final RegionFolder regionFiles;
        private volatile boolean hasSky;

        private Dimension(String key, RegionFolder regionFiles, boolean hasSky) {
            this.key = key;
            this.regionFiles = regionFiles;
            this.hasSky = hasSky;
        }

        public World world() {
            return World.this;
        }

        public String key() {
            return key;
        }

        public RegionFolder regions() {
            return regionFiles;
        }

        public boolean hasSky() {
            return hasSky;
        }

        /** Whether it holds chunks, or was created. */
        public boolean exists() {
            return withChunks.contains(this) || notes.sky().containsKey(key);
        }

        @ChangesState
        public void noteChunks() {
            withChunks.add(this);
        }

        /** Throws if it would be one too many. */
        public void checkLimit() throws IOException {
            if (!exists() && dimensionKeys().size() >= MAX_DIMENSIONS)
                throw Refusal.invalid(World.this + " has the limit of " + MAX_DIMENSIONS + " dimensions");
        }

        /** A chunk of this dimension, as a message names it. */
        public String describe(ChunkPos pos) {
            return "chunk " + pos + " of " + this;
        }

        @Override
        public String toString() {
            return World.this + (key.equals(Names.OVERWORLD) ? "" : " (" + key + ")");
        }
    }
}
