package dev.chunkyard.admin;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CreateWorld;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RenameWorld;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.state.WorldFolders;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.writeback.Backpressure;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes, clones, renames and deletes worlds. Each is one command, so that a crash leaves all or nothing. */
public final class WorldAdmin {
    private static final Logger LOG = LoggerFactory.getLogger(WorldAdmin.class);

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
        return isFree(name) && proposer.commit(creating(name, CreateWorld.newBuilder()));
    }

    /** Makes a world that shares the template's files until either changes. False if there is one of that name. */
    public boolean createFrom(World template, String name) throws IOException {
        if (!isFree(name)) return false;
        // Folder steps take turns, so the bulk is written beforehand.
        checkpoints.flush(template);
        if (proposer.commit(template, creating(name, CreateWorld.newBuilder().setTemplate(Fields.of(template.id())))))
            return true;
        template.checkPresent();
        return false;
    }

    /** As {@link #createFrom}, from a snapshot that the caller keeps from being deleted. */
    public boolean restore(Snapshot snapshot, String name) throws IOException {
        return isFree(name)
                && proposer.commit(creating(
                        name,
                        CreateWorld.newBuilder().setSnapshot(Fields.snapshot(snapshot.worldId(), snapshot.name()))));
    }

    /** Makes a staged folder, whose content is synced, a world. False if there is one of that name. */
    public boolean publish(Staging.Folder staged, String name, Map<String, Boolean> sky) throws IOException {
        Command.Builder command =
                creating(name, CreateWorld.newBuilder().setStaged(true).putAllSky(sky));
        try (var _ = staging.keepFor(Fields.id(command.getCreateWorld().getWorld()), staged)) {
            return proposer.commit(command);
        }
    }

    /** Fills a staged folder with hard links to the world's files as they are at one moment, with every answered save. */
    public void link(World world, Staging.Folder staged) throws IOException {
        checkpoints.atRest(world, () -> WorldFolders.link(volume, world.folder(), staged.path()));
    }

    /** Returns once the world's files hold every answered save. */
    public void flush(World world) throws IOException {
        checkpoints.flush(world);
    }

    public void rename(World world, String newName) throws IOException {
        Refusal taken = new Refusal(Refusal.Kind.EXISTS, "there is a world " + Names.quote(newName) + " already");
        if (catalogue.exists(newName)) throw taken;
        checkpoints.flush(world);
        if (!proposer.commitMove(
                world,
                Command.newBuilder()
                        .setRenameWorld(RenameWorld.newBuilder()
                                .setWorld(Fields.of(world.id()))
                                .setName(newName)))) throw taken;
        LOG.info("Renamed {} to {}", world, Names.quote(newName));
    }

    public void delete(World world) throws IOException {
        if (proposer.commitMove(world, Command.newBuilder().setDeleteWorld(Fields.of(world.id()))))
            LOG.info("Deleted {}", world);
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
