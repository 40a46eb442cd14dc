package dev.chunkyard.world;

import com.google.common.collect.MapMaker;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.Regions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;

/** An open world, lent out by the {@link Catalogue}: close it to give it back. */
public final class World implements AutoCloseable {
    private static final int MAX_DIMENSIONS = 256;

    private enum State {
        OPEN,
        /** About to be renamed or deleted: takes no more saves or claims. */
        FROZEN,
        /** Renamed, deleted, or dropped from memory. */
        RETIRED
    }

    private final Volume volume;
    private final Regions regions;
    private final Path folder;
    private final WorldRef ref;
    /** One that holds nothing stays only while somebody uses it. */
    private final Map<String, Dimension> dimensions =
            new MapMaker().weakValues().makeMap();

    private final Set<Dimension> withChunks = ConcurrentHashMap.newKeySet();
    private final ReentrantLock describing = new ReentrantLock();
    private volatile WorldNotes notes;
    private volatile State state = State.OPEN;

    @GuardedBy("this")
    private int borrowers;

    @GuardedBy("this")
    private long lastUsedNanos = System.nanoTime();

    final WorldTags tags;

    /** Held while the world's files change, or must not. */
    final ReentrantLock files = new ReentrantLock();

    /** Its cached chunks that are pinned or dirty. */
    final AtomicInteger busyChunks = new AtomicInteger();

    /** Its cached chunks that differ from the files. */
    final AtomicInteger dirtyChunks = new AtomicInteger();

    World(Volume volume, Regions regions, Path folder, String name, WorldNotes notes) {
        this.volume = volume;
        this.regions = regions;
        this.folder = folder;
        this.ref = new WorldRef(name, notes.id());
        this.notes = notes;
        this.tags = new WorldTags(volume, folder.resolve("level.dat"));
    }

    public WorldRef ref() {
        return ref;
    }

    public String name() {
        return ref.name();
    }

    public Path folder() {
        return folder;
    }

    public WorldNotes notes() {
        return notes;
    }

    /** The tags as readers may see them. */
    public Map<String, Nbt> tags() throws IOException {
        return tags.visible();
    }

    /** How many rollbacks the world has had. */
    public int rollbacks() {
        return notes.rollbackCount();
    }

    /** The keys of the dimensions that hold chunks, or were created. */
    public SortedSet<String> dimensionKeys() throws IOException {
        SortedSet<String> keys = Layout.dimensions(volume, folder);
        keys.addAll(notes.sky().keySet());
        withChunks.forEach(dimension -> keys.add(dimension.key()));
        return keys;
    }

    /** A dimension, which is empty if nothing was ever saved to it. */
    public Dimension dimension(String name) throws IOException {
        Dimension known = dimensions.get(name);
        if (known != null) return known;
        String key = Names.dimension(name);
        describing.lock();
        try {
            Dimension dimension = dimensions.get(key);
            if (dimension != null) return dimension;
            var files = new RegionFolder(folder, Layout.regionFolder(volume, folder, key), name(), key);
            dimension = new Dimension(this, key, files, hasSky(key, files));
            dimensions.put(key, dimension);
            if (!files.list(volume).isEmpty()) withChunks.add(dimension);
            return dimension;
        } finally {
            describing.unlock();
        }
    }

    private boolean hasSky(String key, RegionFolder files) throws IOException {
        Boolean noted = notes.sky().get(key);
        return noted != null ? noted : SkyProbe.hasSky(volume, regions, files, key);
    }

    void noteChunks(Dimension dimension) {
        withChunks.add(dimension);
    }

    /** Throws if this would be one dimension too many. */
    void checkRoomFor(Dimension dimension) throws IOException {
        if (withChunks.contains(dimension) || notes.sky().containsKey(dimension.key())) return;
        if (dimensionKeys().size() >= MAX_DIMENSIONS)
            throw new Refusal(Refusal.Kind.INVALID, this + " has the limit of " + MAX_DIMENSIONS + " dimensions");
    }

    void createDimension(String name, boolean hasSky) throws IOException {
        Dimension dimension = dimension(name);
        files.lock();
        try {
            if (withChunks.contains(dimension) || notes.sky().containsKey(dimension.key())) return;
            checkRoomFor(dimension);
            changeNotes(old -> old.withDimension(dimension.key(), hasSky));
            dimension.setSky(hasSky);
        } finally {
            files.unlock();
        }
    }

    void changeNotes(UnaryOperator<WorldNotes> change) throws IOException {

        files.lock();
        try {
            checkWritable();
            WorldNotes changed = change.apply(notes);
            changed.write(volume, folder);
            notes = changed;
        } finally {
            files.unlock();
        }
    }

    boolean isDirty() {
        return dirtyChunks.get() > 0 || tags.isDirty();
    }

    public boolean isRetired() {
        return state == State.RETIRED;
    }

    /** Throws if the world was renamed or deleted, so that what was just read may be a successor's. */
    public void checkPresent() {
        if (isRetired()) throw gone(ref.name());
    }

    void checkWritable() {
        checkPresent();
        if (state == State.FROZEN) throw new Refusal(Refusal.Kind.OVERLOADED, this + " is being renamed or deleted");
    }

    static Refusal gone(String name) {
        return new Refusal(
                Refusal.Kind.NO_WORLD,
                "world " + Names.quote(name) + " was deleted, renamed or replaced since it was opened");
    }

    void setFrozen(boolean frozen) {
        if (!isRetired()) state = frozen ? State.FROZEN : State.OPEN;
    }

    synchronized void retire() {
        state = State.RETIRED;
    }

    synchronized boolean retireIfIdleSince(long nanos) {
        if (borrowers > 0 || lastUsedNanos - nanos > 0 || busyChunks.get() > 0 || tags.isDirty()) return false;
        retire();
        return true;
    }

    synchronized boolean tryBorrow() {
        if (isRetired()) return false;
        borrowers++;
        return true;
    }

    @Override
    public synchronized void close() {
        borrowers--;
        lastUsedNanos = System.nanoTime();
    }

    @Override
    public String toString() {
        return "world " + Names.quote(ref.name());
    }
}
