package dev.chunkyard.backup.restore;

import com.google.common.collect.Maps;
import com.google.gson.JsonParser;
import dev.chunkyard.backup.line.Mentions;
import dev.chunkyard.backup.line.Moment;
import dev.chunkyard.backup.store.Stored.Node;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.tree.TreeReader;
import dev.chunkyard.command.Command;
import dev.chunkyard.world.WorldNotes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * The part of a backup that one world needs: each world that had its name, and those that these were made from.
 *
 * @param folders the names that those worlds have in the base
 */
record Selection(boolean all, Set<UUID> ids, Set<String> folders) {
    static final Selection ALL = new Selection(true, Set.of(), Set.of());

    private static final String WORLDS = "worlds";
    private static final String SNAPSHOTS = "snapshots";
    private static final String IDS = "ids";

    static Selection of(Moment moment, String name) throws IOException {
        Map<String, UUID> inBase = worldsOfBase(moment);
        Set<UUID> ids = new HashSet<>();
        if (inBase.get(name) instanceof UUID id) ids.add(id);
        List<Set<UUID>> relations = new ArrayList<>();
        moment.replay((_, _, entries) -> {
            for (Segment.Entry entry : entries) {
                Command command = Command.parseFrom(entry.getCommand());
                // A claim names a connection, which would tie all of a shard's worlds together.
                if (command.hasGrantClaim()) continue;
                Mentions mentions = Mentions.of(command);
                if (mentions.texts().contains(name)) ids.addAll(mentions.ids());
                if (mentions.ids().size() > 1) relations.add(mentions.ids());
            }
        });
        for (Set<UUID> related : relations.reversed()) {
            if (!Collections.disjoint(ids, related)) ids.addAll(related);
        }
        Set<String> folders =
                new HashSet<>(Maps.filterValues(inBase, ids::contains).keySet());
        folders.add(name);
        return new Selection(false, ids, folders);
    }

    /** {@code path} is relative to the data folder. */
    boolean wants(Path path) {
        if (all) return true;
        String top = path.getName(0).toString();
        if (!Set.of(WORLDS, SNAPSHOTS, IDS).contains(top)) return false;
        if (path.getNameCount() != 2) return true;
        String name = path.getName(1).toString();
        if (top.equals(WORLDS)) return folders.contains(name);
        return name.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")
                && ids.contains(UUID.fromString(name));
    }

    boolean wants(Command command) {
        // Without these, a world that has left the group would keep its name here.
        return all
                || command.hasSplitGroup()
                || command.hasPlaceName()
                || !Collections.disjoint(ids, Mentions.of(command).ids());
    }

    private static Map<String, UUID> worldsOfBase(Moment moment) throws IOException {
        TreeReader reader = new TreeReader(moment.vault(), moment.line().id()::pack);
        Map<String, UUID> found = new HashMap<>();
        if (!(reader.folder(moment.manifest().getRoot()).get(WORLDS) instanceof Node worlds)) return found;
        for (var world : reader.folder(worlds.getFolder()).entrySet()) {
            if (world.getValue().hasFolder()
                    && reader.folder(world.getValue().getFolder()).get(WorldNotes.FILE) instanceof Node notes) {
                try {
                    found.put(
                            world.getKey(),
                            UUID.fromString(
                                    JsonParser.parseString(reader.file(notes).toStringUtf8())
                                            .getAsJsonObject()
                                            .get("id")
                                            .getAsString()));
                } catch (RuntimeException _) {
                    // The server could not open that world either, so no command names it.
                }
            }
        }
        return found;
    }
}
