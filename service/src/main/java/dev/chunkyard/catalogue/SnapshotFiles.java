package dev.chunkyard.catalogue;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.WorldNotes;
import dev.chunkyard.world.WorldRef;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Snapshots on disk. Each appears and goes by one rename.
 *
 * <pre>
 * snapshots/WORLD-ID/.world.json                  the name that the world has, or last had
 * snapshots/WORLD-ID/NAME/                        hard links to the world's files
 * snapshots/WORLD-ID/NAME/chunkyard-snapshot.json
 * </pre>
 */
final class SnapshotFiles {
    private record Owner(int format, String name) {}

    private record Manifest(int format, String taken, Snapshot.Cause cause, Map<String, Boolean> sky) {}

    private static final int FORMAT = 1;
    private static final String OWNER_FILE = ".world.json";
    private static final String TRASH = ".deleted-";
    private static final Pattern ID = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
    private static final Gson JSON = new GsonBuilder().setPrettyPrinting().create();
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotFiles.class);

    private final Volume volume;
    private final Path data;
    private final Path root;
    private final AtomicLong discarded = new AtomicLong();

    SnapshotFiles(Volume volume, Path data) {
        this.volume = volume;
        this.data = data;
        this.root = data.resolve("snapshots");
    }

    Path folder(Snapshot snapshot) {
        return folder(snapshot.worldId()).resolve(Names.world(snapshot.name()));
    }

    List<UUID> worlds() throws IOException {
        return volume.list(root).stream()
                .filter(ID.asMatchPredicate())
                .map(UUID::fromString)
                .toList();
    }

    /** A world's snapshots. One that cannot be read is logged, and left alone.  */
    List<Snapshot> read(UUID world) throws IOException {
        // A killed process may have left a rename unsynced, which is about to be listed, or emptied.
        volume.syncDirectory(folder(world));
        List<Snapshot> found = new ArrayList<>();
        for (String name : volume.list(folder(world))) {
            if (name.startsWith(TRASH)) empty(folder(world).resolve(name));
            if (!Names.isWorld(name)) continue;
            Path file = folder(world).resolve(name).resolve(WorldNotes.SNAPSHOT_FILE);
            try {
                Manifest manifest = parse(file, Manifest.class);
                checkFormat(manifest.format());
                found.add(new Snapshot(
                        world,
                        name,
                        Instant.parse(manifest.taken()),
                        requireNonNull(manifest.cause(), "it has no cause"),
                        Map.copyOf(manifest.sky())));

            } catch (IOException | RuntimeException e) {
                LOG.error(
                        "Ignoring a snapshot, since {} cannot be read: {}. Its folder can still be imported.",
                        file,
                        e.toString());
            }
        }
        return found;
    }

    /** The name that a world last had, or its id if that is lost. */
    String readName(UUID world) {
        Path file = folder(world).resolve(OWNER_FILE);
        try {
            Owner owner = parse(file, Owner.class);
            checkFormat(owner.format());
            return Names.world(owner.name());
        } catch (IOException | RuntimeException e) {
            LOG.error("Snapshots are listed under their world's id, since {} cannot be read: {}", file, e.toString());
            return world.toString();
        }
    }

    /** Makes the place for a world's snapshots. */
    void create(WorldRef world) throws IOException {
        volume.createDirectories(data, folder(world.id()));
        writeName(world);
    }

    void writeName(WorldRef world) throws IOException {
        volume.replace(folder(world.id()).resolve(OWNER_FILE), bytes(new Owner(FORMAT, world.name())));
    }

    /** Puts a snapshot's own file into its staged folder. Not durable until that is synced. */
    void describe(Snapshot snapshot, Path staged) throws IOException {
        try (DiskFile file = volume.open(staged.resolve(WorldNotes.SNAPSHOT_FILE), Disk.Mode.CREATE)) {
            file.writeFully(
                    bytes(new Manifest(FORMAT, snapshot.taken().toString(), snapshot.cause(), snapshot.sky())), 0);
            file.sync();
        }
    }

    /** Durably takes a snapshot out of sight, and returns where its files are now. */
    Path discard(Snapshot snapshot) throws IOException {
        Path trash;
        do trash = folder(snapshot.worldId()).resolve(TRASH + discarded.incrementAndGet());
        while (volume.stat(trash) != null);
        volume.rename(folder(snapshot), trash);
        return trash;
    }

    /** Not durable until {@code snapshots} is synced. */
    void moveOut(UUID world, Path snapshots) throws IOException {
        volume.move(folder(world), snapshots.resolve(world.toString()));
    }

    void empty(Path trash) {
        try {
            volume.deleteTree(trash);
        } catch (IOException e) {
            LOG.warn("Could not remove {}, which the next start tries again: {}", trash, e.toString());
        }
    }

    /** Removes the place for a world's snapshots, if it holds none. It does no harm if a crash brings it back. */
    void removeIfEmpty(UUID world) {
        try {
            if (volume.list(folder(world)).stream().allMatch(OWNER_FILE::equals)) volume.deleteTree(folder(world));
        } catch (IOException e) {
            LOG.warn("Could not remove {}: {}", folder(world), e.toString());
        }
    }

    private Path folder(UUID world) {
        return root.resolve(world.toString());
    }

    private <T> T parse(Path file, Class<T> type) throws IOException {
        byte[] bytes = requireNonNull(volume.read(file, 1 << 20), "it is missing");
        return requireNonNull(JSON.fromJson(new String(bytes, StandardCharsets.UTF_8), type), "it is empty");
    }

    private static void checkFormat(int format) {
        if (format != FORMAT) throw new JsonParseException("its format " + format + " is unknown to this release");
    }

    private static byte[] bytes(Object value) {
        return JSON.toJson(value).getBytes(StandardCharsets.UTF_8);
    }
}
