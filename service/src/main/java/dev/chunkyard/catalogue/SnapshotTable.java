package dev.chunkyard.catalogue;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.SnapshotKey;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.ChangesState;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.WorldRef;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The snapshots that there are. They belong to a world's id, so they follow it through a rename. When it is deleted they
 * stay, under the name that it last had. One thread at a time changes them.
 */
public final class SnapshotTable {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotTable.class);

    private final Volume volume;
    private final SnapshotFiles files;
    private final Map<UUID, SortedSet<Snapshot>> byWorld = new ConcurrentHashMap<>();
    private final Map<UUID, String> worldNames = new ConcurrentHashMap<>();

    public SnapshotTable(Volume volume, Path data) throws IOException {
        this.volume = volume;
        files = new SnapshotFiles(volume, data);
        for (UUID id : files.worlds()) {
            files.read(id).forEach(this::keep);
            if (byWorld.containsKey(id)) worldNames.put(id, files.readName(id));
        }
    }

    /** The worlds that have snapshots, with the name that each has or last had. */
    public Map<UUID, String> worlds() {
        return Collections.unmodifiableMap(worldNames);
    }

    /** A world's snapshots, oldest first. A world that was never opened has no id, and none. */
    public List<Snapshot> of(@Nullable UUID world) {
        return world != null && byWorld.get(world) instanceof SortedSet<Snapshot> all ? List.copyOf(all) : List.of();
    }

    public Stream<Snapshot> all() {
        return byWorld.values().stream().flatMap(Set::stream);
    }

    public @Nullable Snapshot find(SnapshotKey key) {
        return of(Fields.id(key.getWorld())).stream()
                .filter(snapshot -> snapshot.name().equals(key.getName()))
                .findAny()
                .orElse(null);
    }

    public Path folder(Snapshot snapshot) {
        return files.folder(snapshot);
    }

    public SortedSet<String> dimensions(Snapshot snapshot) throws IOException {
        return Layout.dimensions(volume, folder(snapshot));
    }

    /** Makes a staged folder a snapshot. {@code fill} puts the world's files there, and syncs it. */
    @ChangesState
    public void add(WorldRef world, Snapshot snapshot, Path staged, DiskAction fill) throws IOException {
        files.describe(snapshot, staged);
        fill.run();
        synchronized (this) {
            if (!byWorld.containsKey(world.id())) files.create(world);
            volume.rename(staged, folder(snapshot));
        }
        keep(snapshot);
        worldNames.putIfAbsent(world.id(), world.name());
    }

    /** Takes a snapshot out of sight. The result removes its files, on any thread. */
    @ChangesState
    public Runnable remove(Snapshot snapshot) throws IOException {
        UUID world = snapshot.worldId();
        Path trash = files.discard(snapshot);
        boolean last =
                byWorld.computeIfPresent(world, (_, all) -> all.remove(snapshot) && all.isEmpty() ? null : all) == null;
        if (last) worldNames.remove(world);
        return () -> {
            files.empty(trash);
            synchronized (this) {
                files.removeIfEmpty(world);
            }
        };
    }

    /** Durably moves all snapshots of some worlds into another group's folder for them. */
    @ChangesState
    public synchronized void moveOut(List<UUID> worlds, Path snapshots) throws IOException {
        for (UUID world : worlds) {
            files.moveOut(world, snapshots);
            byWorld.remove(world);
            worldNames.remove(world);
        }
        volume.syncDirectory(snapshots);
    }

    /** Whether these are seeds, whose owner is no world. */
    public boolean isSeed(UUID world) {
        return of(world).stream().anyMatch(snapshot -> snapshot.cause() == Snapshot.Cause.SEED);
    }

    /** Notes a world's name beside its snapshots, also after a rename of its folder by hand. */
    public synchronized void noteName(WorldRef world) {
        if (!(worldNames.replace(world.id(), world.name()) instanceof String old) || old.equals(world.name())) return;
        try {
            files.writeName(world);
        } catch (IOException e) {
            LOG.warn(
                    "Could not note the new name of world {} beside its snapshots: {}",
                    Names.quote(world.name()),
                    e.toString());
        }
    }

    private void keep(Snapshot snapshot) {
        byWorld.computeIfAbsent(snapshot.worldId(), _ -> new ConcurrentSkipListSet<>(Snapshot.OLDEST_FIRST))
                .add(snapshot);
    }
}
