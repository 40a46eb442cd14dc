package dev.chunkyard.admin;

import com.google.common.util.concurrent.Striped;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.command.ChangeFile;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CreateWorld;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RenameWorld;
import dev.chunkyard.command.StagedSnapshot;
import dev.chunkyard.command.TakeSnapshot;
import dev.chunkyard.command.TrimRegion;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.state.WorldFolders;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SideFiles;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.writeback.Backpressure;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes, clones, replaces, renames and deletes worlds, and changes their files. Each is one command, so that a crash leaves all or nothing. */
public final class WorldAdmin {
    private static final Logger LOG = LoggerFactory.getLogger(WorldAdmin.class);

    /** Held from checking a world's limits until its file is stored. */
    private final Striped<Lock> fileChanges = Striped.lock(64);

    private final Volume volume;
    private final Staging staging;
    private final Catalogue catalogue;
    private final Proposer proposer;
    private final Checkpoints checkpoints;
    private final Backpressure backpressure;
    private final Supplier<UUID> newIds;

    public WorldAdmin(
            Volume volume,
            Staging staging,
            Catalogue catalogue,
            Proposer proposer,
            Checkpoints checkpoints,
            Backpressure backpressure,
            Supplier<UUID> newIds) {
        this.volume = volume;
        this.staging = staging;
        this.catalogue = catalogue;
        this.proposer = proposer;
        this.checkpoints = checkpoints;
        this.backpressure = backpressure;
        this.newIds = newIds;
    }

    /** Makes an empty world. False if there is one of that name. */
    public boolean create(String name) throws IOException {
        return isFree(name) && commit(creating(name, CreateWorld.newBuilder()));
    }

    /** Makes a world that shares the template's files until either changes. False if there is one of that name. */
    public boolean createFrom(World template, String name) throws IOException {
        if (!isFree(name)) return false;
        // Folder steps take turns, so the bulk is written beforehand.
        checkpoints.flush(template);
        Command.Builder command = creating(name, CreateWorld.newBuilder().setTemplate(Fields.of(template.id())));
        if (proposer.withName(name, () -> proposer.commit(template, command))) return true;
        template.checkPresent();
        return false;
    }

    /** As {@link #createFrom}, from a snapshot that the caller keeps from being deleted. */
    public boolean restore(Snapshot snapshot, String name) throws IOException {
        return isFree(name)
                && commit(creating(
                        name,
                        CreateWorld.newBuilder().setSnapshot(Fields.snapshot(snapshot.worldId(), snapshot.name()))));
    }

    /** Makes a staged folder, whose content is synced, a world. False if there is one of that name. */
    public boolean publish(Staging.Folder staged, String name, Map<String, Boolean> sky) throws IOException {
        return publish(staged, name, sky, List.of());
    }

    /** Likewise, with snapshots that lie among its files. */
    public boolean publish(Staging.Folder staged, String name, Map<String, Boolean> sky, List<StagedSnapshot> snapshots)
            throws IOException {
        Command.Builder command = creating(
                name, CreateWorld.newBuilder().setStaged(true).putAllSky(sky).addAllSnapshots(snapshots));
        try (var _ = staging.keepFor(Fields.id(command.getCreateWorld().getWorld()), staged)) {
            return commit(command);
        }
    }

    /** Gives a world the synced content of a staged folder, after taking the snapshot {@code kept}. */
    public void replace(World world, Staging.Folder staged, Map<String, Boolean> sky, TakeSnapshot kept)
            throws IOException {
        UUID id = newIds.get();
        try (var _ = staging.keepFor(id, staged)) {
            replace(
                    world,
                    CreateWorld.newBuilder()
                            .setWorld(Fields.of(id))
                            .setStaged(true)
                            .putAllSky(sky),
                    kept);
        }
    }

    /** Likewise with the content of a snapshot, which the caller keeps from being deleted. */
    public void replace(World world, Snapshot snapshot, TakeSnapshot kept) throws IOException {
        replace(world, CreateWorld.newBuilder().setSnapshot(snapshot.key()), kept);
    }

    private void replace(World world, CreateWorld.Builder content, TakeSnapshot kept) throws IOException {
        content.setReplacing(CreateWorld.Replacing.newBuilder()
                .setKept(kept)
                .setReplacedBefore(world.notes().replacedAt()));
        if (!proposer.commitMove(world, Command.newBuilder().setCreateWorld(content)))
            throw Refusal.precondition(world + " was not replaced, since a rollback of it has not ended");
    }

    /** Adds or overwrites a file beside the map. */
    public void putFile(World world, String name, byte[] content) throws IOException {
        backpressure.checkDisk();
        backpressure.awaitMemory(world);
        try (var _ = Locked.hold(fileChanges.get(world.id()))) {
            SideFiles.checkRoom(volume, world.folder(), name, content.length);
            if (!proposer.commit(
                    world,
                    Command.newBuilder().setChangeFile(changing(world, name).setContent(Fields.of(content)))))
                throw World.gone(world.name());
        }
    }

    public void deleteFile(World world, String name) throws IOException {
        if (SideFiles.find(volume, world.folder(), name) != null
                && proposer.commit(world, Command.newBuilder().setChangeFile(changing(world, name)))) return;
        world.checkPresent();
        throw Refusal.notFound(world + " has no file " + Names.quote(name));
    }

    /** Frees the sectors of a region's void chunks. */
    public void trim(Dimension dimension, RegionPos region) throws IOException {
        backpressure.checkDisk();
        proposer.commit(
                dimension.world(),
                Command.newBuilder()
                        .setTrimRegion(TrimRegion.newBuilder()
                                .setWorld(Fields.of(dimension.world().id()))
                                .setDimension(dimension.key())
                                .setX(region.x())
                                .setZ(region.z())));
    }

    private static ChangeFile.Builder changing(World world, String name) {
        return ChangeFile.newBuilder().setWorld(Fields.of(world.id())).setName(name);
    }

    /** Fills a staged folder with hard links to the world's files as they are at one moment, with every answered save. */
    public void link(World world, Staging.Folder staged) throws IOException {
        checkpoints.atRest(world, () -> WorldFolders.link(volume, world.folder(), staged.path()));
    }

    /** Returns once the world's files hold every answered save. */
    public void flush(World world) throws IOException {
        checkpoints.flush(world);
    }

    /** As {@link #rename(World, String)}, to a name that another group may have. */
    public void rename(World world, String newName, OtherGroups others) throws IOException {
        if (!others.has(Names.world(newName))) Proposer.checkUnclaimed(proposer.pending(world), world);
        if (!others.takeName(newName, world.name())) throw taken(newName);
        rename(world, newName);
    }

    public void rename(World world, String newName) throws IOException {
        Refusal taken = taken(newName);
        if (catalogue.exists(newName)) throw taken;
        checkpoints.flush(world);
        Command.Builder command = Command.newBuilder()
                .setRenameWorld(
                        RenameWorld.newBuilder().setWorld(Fields.of(world.id())).setName(newName));
        if (!proposer.withName(newName, () -> proposer.commitMove(world, command))) throw taken;
        LOG.info("Renamed {} to {}", world, Names.quote(newName));
    }

    public static Refusal taken(String name) {
        return new Refusal(Refusal.Kind.EXISTS, "there is a world " + Names.quote(name) + " already");
    }

    public void delete(World world) throws IOException {
        if (proposer.commitMove(world, Command.newBuilder().setDeleteWorld(Fields.of(world.id()))))
            LOG.info("Deleted {}", world);
    }

    private boolean commit(Command.Builder creating) throws IOException {
        return proposer.withName(creating.getCreateWorld().getName(), () -> proposer.commit(creating));
    }

    private boolean isFree(String name) throws IOException {
        if (catalogue.exists(name)) return false;
        backpressure.checkDisk();
        return true;
    }

    private Command.Builder creating(String name, CreateWorld.Builder source) {
        return Command.newBuilder()
                .setCreateWorld(source.setWorld(Fields.of(newIds.get())).setName(name));
    }
}
