package dev.chunkyard.state;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.FileNote;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.writeback.DirtyWorld;
import dev.chunkyard.writeback.FileJournal;
import dev.chunkyard.writeback.Writeback;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * The folder step of a split: it moves some worlds, with their ids and snapshots, into a data folder of their own. Each moves
 * by one rename, so after a crash it goes on with the rest. The new folder appears by one more, as {@code offspring/SLOT}.
 */
public final class SplitFolders {
    /** Puts a group's image, and the history of its worlds, into its data folder. */
    public interface Tables {
        void write(Path data, StateImage image, List<UUID> worlds) throws IOException;
    }

    /** The folder, in a group's data folder, of the groups that it has split off and that its node has not taken yet. */
    public static final String OFFSPRING = "offspring";

    private final Volume volume;
    private final Path root;
    private final Catalogue catalogue;
    private final SnapshotTable snapshots;
    private final Writeback writeback;
    private final FileJournal journal;
    private final Feed feed;
    private final Tables tables;
    private final Consumer<List<UUID>> onGone;

    /** {@code onGone} hears of the worlds once no replay will need anything of them here, and may hear again. */
    public SplitFolders(
            Volume volume,
            Path root,
            Catalogue catalogue,
            SnapshotTable snapshots,
            Writeback writeback,
            FileJournal journal,
            Feed feed,
            Tables tables,
            Consumer<List<UUID>> onGone) {
        this.volume = volume;
        this.root = root;
        this.catalogue = catalogue;
        this.snapshots = snapshots;
        this.writeback = writeback;
        this.journal = journal;
        this.feed = feed;
        this.tables = tables;
        this.onGone = onGone;
    }

    /** {@code image} is the new group's, and {@code dirty} what all worlds had unwritten at the command. */
    boolean split(StateImage image, Predicate<String> leaves, List<DirtyWorld> dirty) throws IOException {
        Path whole = root.resolve(OFFSPRING)
                .resolve(Integer.toString(image.getPlacement().getFirstSlot()));
        if (!volume.isDirectory(whole)) build(whole, image, leaves, dirty);
        // Also in a replay: a killed process may have left its name unsynced.
        volume.syncDirectory(Volume.parent(whole));
        onGone.accept(new WorldIds(volume, whole.resolve("ids")).all());
        return true;
    }

    private void build(Path whole, StateImage image, Predicate<String> leaves, List<DirtyWorld> dirty)
            throws IOException {
        Path data = whole.resolveSibling(whole.getFileName() + Volume.PARTIAL);
        for (String part : List.of("worlds", "ids", "snapshots")) volume.createDirectories(root, data.resolve(part));
        moveSnapshots(leaves, data.resolve("snapshots"));

        Map<String, UUID> worlds = new LinkedHashMap<>();
        for (String name : catalogue.names()) {
            if (leaves.test(name)) worlds.put(name, idOf(name));
        }
        for (DirtyWorld world : dirty) {
            try {
                if (worlds.containsKey(world.world().name())) writeback.write(world, () -> true);
            } catch (Refusal e) { // One that was renamed or has fallen idle was written for that.
                if (!world.world().isRetired()) throw e;
            }
        }
        // A replay will not find them, and has lost nothing by that.
        if (!worlds.isEmpty())
            journal.note(worlds.values().stream()
                    .map(id -> FileNote.newBuilder().setDeleting(Fields.of(id)).build())
                    .toArray(FileNote[]::new));
        WorldIds ids = new WorldIds(volume, data.resolve("ids"));
        catalogue.shareIds(worlds.values(), ids);
        for (String name : worlds.keySet()) {
            if (catalogue.moveOut(name, data.resolve("worlds")) instanceof World world) feed.endWatches(world);
        }
        volume.syncDirectory(data.resolve("worlds"));

        // With those that moved before a crash.
        List<UUID> moved = ids.all();
        catalogue.forgetMoved(moved);
        tables.write(data, image, moved);
        volume.move(data, whole);
    }

    /** In a restore, a folder that was put there by hand is a world too, and gets its id when it is opened. */
    private UUID idOf(String name) throws IOException {
        if (catalogue.idOf(name) instanceof UUID id) return id;
        try (World world = catalogue.open(name)) {
            return world.id();
        }
    }

    private void moveSnapshots(Predicate<String> leaves, Path to) throws IOException {
        List<UUID> leaving = new ArrayList<>();
        for (var owner : snapshots.worlds().entrySet()) {
            UUID id = owner.getKey();
            if (!snapshots.isSeed(id)
                    && leaves.test(Objects.requireNonNullElse(catalogue.nameOf(id), owner.getValue()))) leaving.add(id);
        }
        snapshots.moveOut(leaving, to);
    }
}
