package dev.chunkyard.state;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.command.AddSeed;
import dev.chunkyard.command.ChangeFile;
import dev.chunkyard.command.CreateWorld;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.FileNote;
import dev.chunkyard.command.PlaceName;
import dev.chunkyard.command.SnapshotKey;
import dev.chunkyard.command.StagedSnapshot;
import dev.chunkyard.command.TakeSnapshot;
import dev.chunkyard.command.TrimRegion;
import dev.chunkyard.command.Uuid;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SideFiles;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldNotes;
import dev.chunkyard.world.WorldRef;
import dev.chunkyard.writeback.DirtyWorld;
import dev.chunkyard.writeback.FileJournal;
import dev.chunkyard.writeback.Writeback;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What commands do to the folders of worlds and snapshots. Each takes effect by one rename, and may be run again after a crash. */
public final class WorldFolders {
    /** The folder, among a world's staged files, of the snapshots that come with it. */
    public static final String STAGED_SNAPSHOTS = ".snapshots";

    private static final Set<String> NOT_SHARED = Set.of(WorldNotes.FILE, WorldNotes.SNAPSHOT_FILE, "session.lock");

    private final Volume volume;
    private final Staging staging;
    private final Catalogue catalogue;
    private final SnapshotTable snapshots;
    private final Writeback writeback;
    private final FileJournal journal;
    private final Feed feed;

    public WorldFolders(
            Volume volume,
            Staging staging,
            Catalogue catalogue,
            SnapshotTable snapshots,
            Writeback writeback,
            FileJournal journal,
            Feed feed) {
        this.volume = volume;
        this.staging = staging;
        this.catalogue = catalogue;
        this.snapshots = snapshots;
        this.writeback = writeback;
        this.journal = journal;
        this.feed = feed;
    }

    /** Durably fills {@code to} with hard links to the files of a world or a snapshot, which must stand still. */
    public static void link(Volume volume, Path from, Path to) throws IOException {
        volume.linkTree(
                from, to, path -> !NOT_SHARED.contains(from.relativize(path).toString()));
    }

    /** {@code template} and {@code sky} are the source's, as of the command. */
    boolean create(CreateWorld command, @Nullable DirtyWorld template, Map<String, Boolean> sky) throws IOException {
        UUID id = Fields.id(command.getWorld());
        if (catalogue.exists(command.getName())) return id.equals(catalogue.idOf(command.getName()));
        if (command.hasStaged()) {
            addSnapshots(command, staging.keptFor(id));
            catalogue.add(staging.keptFor(id), command.getName(), WorldNotes.fresh(id, sky));
            return true;
        }
        try (Staging.Folder staged = staging.newFolder()) {

            Map<String, Boolean> dimensions = sky;
            if (template != null) {
                writeback.write(template, () -> link(volume, template.world().folder(), staged.path()));
            } else if (command.hasSnapshot()) {
                dimensions = linkSnapshot(command.getSnapshot(), staged.path());
            }
            catalogue.add(staged.path(), command.getName(), WorldNotes.fresh(id, dimensions));
            return true;
        }
    }

    /** {@code notes} are the world's, as of the command. */
    boolean replace(DirtyWorld dirty, WorldNotes notes, CreateWorld command, Consumer<Runnable> later)
            throws IOException {
        if (notes.replacedAt() != command.getReplacing().getReplacedBefore()) return true;
        World world = dirty.world();
        try (Staging.Folder linked = staging.newFolder()) {
            Path content = command.hasStaged() ? staging.keptFor(Fields.id(command.getWorld())) : linked.path();
            Map<String, Boolean> sky =
                    command.hasStaged() ? command.getSkyMap() : linkSnapshot(command.getSnapshot(), content);
            Staging.Folder trash = staging.newFolder();
            later.accept(trash::close);
            if (!takeSnapshot(dirty, command.getReplacing().getKept(), notes.sky())) return false;
            try (var _ = Locked.hold(world.files())) {
                journal.noteReplacing(world);
                moving(
                        world,
                        () -> catalogue.replace(
                                world,
                                content,
                                notes.replaced(sky),
                                trash.path().resolve("world")));
            }
            return true;
        }
    }

    boolean changeFile(World world, ChangeFile command) throws IOException {
        try (var _ = Locked.hold(world.files())) {
            if (!command.hasContent()) return SideFiles.delete(volume, world.folder(), command.getName());
            SideFiles.put(
                    volume,
                    world.folder(),
                    command.getName(),
                    command.getContent().toByteArray());
            return true;
        } finally {
            catalogue.changed(world);
        }
    }

    boolean trim(World world, TrimRegion command) throws IOException {
        try {
            writeback.trim(world.dimension(command.getDimension()), new RegionPos(command.getX(), command.getZ()));
            return true;
        } catch (IOException | RuntimeException e) {
            throw new FolderSteps.LocalFailure(e);
        }
    }

    boolean rename(DirtyWorld dirty, String name) throws IOException {
        World world = dirty.world();
        if (!world.name().equals(name)) {
            if (catalogue.exists(name)) return false;
            moving(world, () -> writeback.write(dirty, () -> catalogue.rename(world, name)));
        }
        snapshots.noteName(new WorldRef(name, world.id()));
        return true;
    }

    boolean delete(World world, Consumer<Runnable> later) throws IOException {
        journal.note(FileNote.newBuilder().setDeleting(Fields.of(world.id())).build());
        Staging.Folder trash = staging.newFolder();
        later.accept(trash::close);
        try (var _ = Locked.hold(world.files())) {
            moving(
                    world,
                    () -> catalogue.remove(
                            world,
                            trash.path().resolve("world"),
                            !snapshots.of(world.id()).isEmpty()));
        }
        return true;
    }

    boolean takeSnapshot(DirtyWorld dirty, TakeSnapshot command, Map<String, Boolean> sky) throws IOException {
        if (snapshots.find(command.getSnapshot()) != null) return true;
        World world = dirty.world();
        Snapshot snapshot = new Snapshot(
                world.id(),
                command.getSnapshot().getName(),
                Instant.ofEpochMilli(command.getTakenMillis()),
                Snapshot.Cause.valueOf(command.getCause().name()),
                sky);
        try (Staging.Folder staged = staging.newFolder()) {
            snapshots.add(
                    world.ref(),
                    snapshot,
                    staged.path(),
                    () -> writeback.write(dirty, () -> link(volume, world.folder(), staged.path())));
        }
        return true;
    }

    boolean deleteSnapshot(SnapshotKey key, Consumer<Runnable> later) throws IOException {
        if (snapshots.find(key) instanceof Snapshot snapshot) later.accept(snapshots.remove(snapshot));
        return true;
    }

    boolean addSeed(AddSeed command) throws IOException {
        if (snapshots.find(command.getKey()) != null) return true;
        UUID owner = Fields.id(command.getKey().getWorld());
        Snapshot seed = new Snapshot(
                owner,
                command.getKey().getName(),
                Instant.ofEpochMilli(command.getTakenMillis()),
                Snapshot.Cause.SEED,
                command.getSkyMap());
        addStaged(new WorldRef(owner.toString(), owner), seed, staging.keptFor(Fields.id(command.getFolder())));
        return true;
    }

    boolean relabelSnapshots(PlaceName command) {
        for (Uuid world : command.getFormerWorldsList())
            snapshots.noteName(new WorldRef(command.getFormerName(), Fields.id(world)));
        return true;
    }

    /** Returns the snapshot's skies. */
    private Map<String, Boolean> linkSnapshot(SnapshotKey key, Path to) throws IOException {
        if (!(snapshots.find(key) instanceof Snapshot snapshot))
            throw Refusal.notFound("the snapshot was just deleted");
        link(volume, snapshots.folder(snapshot), to);
        return snapshot.sky();
    }

    public static String stagedSnapshot(int position) {
        return STAGED_SNAPSHOTS + "/" + position;
    }

    private void addSnapshots(CreateWorld command, Path staged) throws IOException {
        if (command.getSnapshotsCount() == 0) return;
        WorldRef world = new WorldRef(command.getName(), Fields.id(command.getWorld()));
        for (int i = 0; i < command.getSnapshotsCount(); i++) {
            StagedSnapshot given = command.getSnapshots(i);
            Snapshot snapshot = new Snapshot(
                    world.id(),
                    given.getName(),
                    Instant.ofEpochMilli(given.getTakenMillis()),
                    Snapshot.Cause.valueOf(given.getCause().name()),
                    given.getSkyMap());
            if (snapshots.find(snapshot.key()) == null) addStaged(world, snapshot, staged.resolve(stagedSnapshot(i)));
        }
        volume.deleteTree(staged.resolve(STAGED_SNAPSHOTS));
    }

    private void addStaged(WorldRef world, Snapshot snapshot, Path folder) throws IOException {
        volume.delete(folder.resolve(WorldNotes.SNAPSHOT_FILE));
        snapshots.add(world, snapshot, folder, () -> volume.syncDirectory(folder));
    }

    private void moving(World world, DiskAction move) throws IOException {
        try {
            move.run();
        } finally {
            if (world.isRetired()) feed.endWatches(world);
        }
    }
}
