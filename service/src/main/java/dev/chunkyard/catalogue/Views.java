package dev.chunkyard.catalogue;

import com.google.common.util.concurrent.Striped;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldNotes;
import dev.chunkyard.world.WorldRef;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * Snapshots as worlds that can be read. A snapshot may hold chunks that wait for light, and must not change. So a view is
 * a scratch folder of hard links to it, which is lit and written as any world is, and goes when it falls idle. It is this
 * node's own, and no command names it.
 */
public final class Views {
    /** A view with its folder. Closing it ends both. */
    public final class View implements AutoCloseable {
        private final World world;
        private final Staging.Folder folder;

        private View(World world, Staging.Folder folder) {
            this.world = world;
            this.folder = folder;
        }

        public World world() {
            return world;
        }

        @Override
        public void close() {
            try (var _ = Locked.hold(world.files())) {
                world.retire();
            }
            cache.forgetRetired();
            regions.forget(files -> files.world().equals(folder.path()));
            folder.close();
        }
    }

    private record Key(Snapshot snapshot, String worldName) {}

    private final Map<Key, View> open = new ConcurrentHashMap<>();
    private final Striped<Lock> opening = Striped.lock(64);
    private final Volume volume;
    private final Staging staging;
    private final SnapshotTable snapshots;
    private final Regions regions;
    private final ChunkCache cache;

    public Views(
            Volume volume,
            Staging staging,
            SnapshotTable snapshots,
            Regions regions,
            ChunkCache cache,
            MeterRegistry registry) {
        this.volume = volume;
        this.staging = staging;
        this.snapshots = snapshots;
        this.regions = regions;
        this.cache = cache;
        Gauge.builder("chunkyard.snapshots.open", open, Map::size)
                .description("Snapshots that shards are reading")
                .register(registry);
    }

    /** A view of a scratch folder that holds a world at one moment. */
    public View of(Staging.Folder folder, WorldRef world, Map<String, Boolean> sky) {
        return view(folder, world.name(), sky, new World.Shown(world.id(), "", 0));
    }

    /** The snapshot of that name under a world's name. Without an id it is the {@code live} world's own, or else the newest. */
    Snapshot find(String world, @Nullable UUID id, @Nullable UUID live, String name) {
        return snapshots.worlds().entrySet().stream()
                .filter(owner ->
                        (owner.getKey().equals(live) || owner.getValue().equals(world))
                                && (id == null || id.equals(owner.getKey())))
                .flatMap(owner -> snapshots.of(owner.getKey()).stream())
                .filter(snapshot -> snapshot.name().equals(name) && snapshot.cause() != Snapshot.Cause.SEED)
                .max(Comparator.comparing(
                                (Snapshot snapshot) -> snapshot.worldId().equals(live))
                        .thenComparing(Snapshot.OLDEST_FIRST))
                .orElseThrow(() -> missing(world, name));
    }

    World borrow(Snapshot snapshot, String worldName) throws IOException {
        Key key = new Key(snapshot, worldName);
        if (open.get(key) instanceof View view && view.world.tryBorrow()) return view.world;
        try (var _ = Locked.hold(opening.get(key))) {
            View view = open.get(key);
            while (view == null || !view.world.tryBorrow()) {
                view = link(snapshot, worldName);
                open.put(key, view);
            }
            return view.world;
        }
    }

    void closeIdleSince(long nanos) {
        open.forEach((key, view) -> {
            if (!view.world.retireIfIdleSince(nanos)) return;
            open.remove(key, view);
            view.close();
        });
    }

    private View link(Snapshot snapshot, String worldName) throws IOException {
        Staging.Folder folder = staging.newFolder();
        try {
            Path files = snapshots.folder(snapshot);
            volume.linkTree(files, folder.path(), _ -> true);
            // One that was deleted meanwhile may have been linked in part.
            if (!volume.isDirectory(files) || !snapshot.equals(snapshots.find(snapshot.key())))
                throw missing(worldName, snapshot.name());
        } catch (IOException | RuntimeException e) {
            folder.close();
            throw e;
        }
        long revision = Hashes.mix(
                Hashes.mix(snapshot.worldId().hashCode(), snapshot.name().hashCode()),
                snapshot.taken().toEpochMilli());
        return view(folder, worldName, snapshot.sky(), new World.Shown(snapshot.worldId(), snapshot.name(), revision));
    }

    private View view(Staging.Folder folder, String name, Map<String, Boolean> sky, World.Shown shown) {
        return new View(
                new World(volume, regions, folder.path(), name, WorldNotes.fresh(UUID.randomUUID(), sky), shown),
                folder);
    }

    private static Refusal missing(String world, String name) {
        return Refusal.notFound("world " + Names.quote(world) + " has no snapshot " + Names.quote(name)
                + "; see `chunkyard snapshot list`");
    }
}
