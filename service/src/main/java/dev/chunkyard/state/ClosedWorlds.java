package dev.chunkyard.state;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.FileNote;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The worlds whose replay failed, each with what it still lacks, in order. Nobody can open one until it has all of that. */
final class ClosedWorlds {
    /** Work on a world, and the command or note that brings it back after a restart. */
    record Owed(
            DiskAction work,
            @Nullable Command command,
            @Nullable FileNote note) {}

    private static final Logger LOG = LoggerFactory.getLogger(ClosedWorlds.class);

    private final Map<UUID, Deque<Owed>> worlds = new LinkedHashMap<>();
    private final Catalogue catalogue;

    ClosedWorlds(Catalogue catalogue) {
        this.catalogue = catalogue;
    }

    boolean has(UUID world) {
        return worlds.containsKey(world);
    }

    /** Does the work now, or keeps it if that fails or the world is closed already. */
    void runOrKeep(UUID world, Owed owed) {
        if (!has(world)) {
            try {
                owed.work().run();
                return;
            } catch (IOException | Refusal e) {
                LOG.error("{}", catalogue.keepClosed(world, e).getMessage());
            }
        }
        worlds.computeIfAbsent(world, _ -> new ArrayDeque<>()).add(owed);
    }

    /** Tries every world again. Returns why one is still closed, if any is. */
    @Nullable
    Refusal retry() {
        Refusal failure = null;
        for (UUID world : List.copyOf(worlds.keySet())) {
            Deque<Owed> owed = Objects.requireNonNull(worlds.get(world));
            try {
                // It may only be out of the way while it is mended.
                if (catalogue.nameOf(world) == null) throw new IOException("its folder or its id is missing");
                for (; !owed.isEmpty(); owed.remove()) owed.element().work().run();
                worlds.remove(world);
                catalogue.reopen(world);
                LOG.info("The world with id {} has all its saves, and is open again", world);
            } catch (IOException | Refusal e) {
                failure = catalogue.keepClosed(world, e);
            }
        }
        return failure;
    }

    /** Without their answers, which the tables have. */
    List<Command> commands() {
        return worlds.values().stream()
                .flatMap(Deque::stream)
                .map(Owed::command)
                .filter(Objects::nonNull)
                .map(command -> command.hasCommitSave()
                        ? command.toBuilder()
                                .setCommitSave(
                                        command.getCommitSave().toBuilder().clearAnswered())
                                .build()
                        : command)
                .toList();
    }

    List<FileNote> notes() {
        return worlds.values().stream()
                .flatMap(Deque::stream)
                .map(Owed::note)
                .filter(Objects::nonNull)
                .toList();
    }
}
