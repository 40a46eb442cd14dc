package dev.chunkyard.history;

import dev.chunkyard.command.Actor;
import dev.chunkyard.command.ChangesSince;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Works out, chunk by chunk, what undoes the changes since a time: one actor's, or everyone's. Safe for several threads. */
public final class Rewind {
    /** A block that keeps a change, because of a later one by someone who is described here. */
    public record Left(int cell, String by) {}

    /** {@code edit} starts from the chunk as it is. */
    public record Undo(ChunkEdit edit, List<Left> left) {}

    private record Block(BlockState state, @Nullable BlockEntity entity) {}

    private final Path file;
    private final Indexer indexer;
    private final UUID world;
    private final long first;
    private final boolean ofEveryone;

    /** Null also if the actor has been forgotten. */
    private final @Nullable Long target;

    Rewind(Path file, Indexer indexer, Reader reader, UUID world, ChangesSince changes) throws IOException {
        this.file = file;
        this.indexer = indexer;
        this.world = world;
        ofEveryone = !changes.hasActor();
        // Behind a gap, it is unknown who has changed a cell since.
        first = reader.firstIdSince(Math.max(changes.getSinceMillis(), ofEveryone ? 0 : reader.completeSince(world)));
        target = ofEveryone ? null : reader.idOf(world, changes.getActor());
    }

    /** The chunks of an area that have any of the changes. */
    public SortedSet<ChunkPos> chunks(String dimension, Box area) throws IOException {
        if (!ofEveryone && target == null) return new TreeSet<>();
        try (Reader reader = new Reader(file)) {
            return reader.chunks(new Reader.Selection(world, dimension, area, target, first, Long.MAX_VALUE));
        }
    }

    /** Learns of the saves since the last call, which one actor's rollback must spare. */
    public void catchUp() throws IOException {
        if (!ofEveryone) indexer.catchUp();
    }

    public Undo of(String dimension, ChunkData now) throws IOException {
        Trails trails = new Trails(now);
        try (Reader reader = new Reader(file)) {
            reader.newestFirst(world, dimension, now.pos(), first, entry -> {
                trails.back(entry.edit(), role(reader, entry.actor()), entry.actor());
                return true;
            });
            return trails.undo(reader);
        }
    }

    private Trail.Role role(Reader reader, long actor) throws IOException {
        if (ofEveryone) return Trail.Role.ANY;
        if (target != null && target == actor) return Trail.Role.TARGET;
        return reader.actor(actor).getKind() == Actor.Kind.ROLLBACK ? Trail.Role.ROLLBACK : Trail.Role.OTHER;
    }

    /** Those of one chunk. */
    private static final class Trails {
        private final ChunkData now;
        private final Map<Integer, @Nullable Trail<Block>[]> blocks = new TreeMap<>();
        private final Map<Integer, Trail<String>> biomes = new TreeMap<>();
        private final Map<String, Trail<@Nullable Nbt>> tags = new TreeMap<>();

        Trails(ChunkData now) {
            this.now = now;
        }

        void back(ChunkEdit edit, Trail.Role role, long actor) {
            for (ChunkEdit.SectionEdit section : edit.sections()) {
                @SuppressWarnings({"unchecked", "rawtypes"})
                @Nullable
                Trail<Block>[] trails = blocks.computeIfAbsent(section.y(), _ -> new Trail[4096]);
                section.blocks().forEach((i, before, after) -> {
                    int cell = (section.y() << 12) | i;
                    Trail<Block> trail = trails[i];
                    if (trail == null) {
                        trail = new Trail<>(blockAt(cell));
                        trails[i] = trail;
                    }
                    var entity = edit.entity(cell);
                    trail.back(new Block(before, entity.before()), new Block(after, entity.after()), role, actor);
                });
            }
            edit.forEachBiome((cell, before, after) -> biomes.computeIfAbsent(
                            cell,
                            _ -> new Trail<>(now.section(cell >> 6).biomes().get(cell & 63)))
                    .back(before, after, role, actor));
            edit.tags()
                    .forEach((key, change) -> tags.computeIfAbsent(
                                    key,
                                    _ -> new Trail<@Nullable Nbt>(now.tags().get(key)))
                            .back(change.before(), change.after(), role, actor));
        }

        Undo undo(Reader reader) throws IOException {
            ChunkEdit.Builder edit = ChunkEdit.builder();
            List<Left> left = new ArrayList<>();
            for (var section : blocks.entrySet()) {
                for (int i = 0; i < 4096; i++) {
                    Trail<Block> trail = section.getValue()[i];
                    if (trail == null) continue;
                    int cell = (section.getKey() << 12) | i;
                    Block from = trail.now();
                    Block to = trail.value();
                    if (trail.changes()) edit.block(cell, from.state(), to.state(), from.entity(), to.entity());
                    if (trail.isBlocked())
                        left.add(new Left(
                                cell,
                                trail.blocker() == 0 ? "someone" : Actors.describe(reader.actor(trail.blocker()))));
                }
            }
            biomes.forEach((cell, trail) -> {
                if (trail.changes()) edit.biome(cell, trail.now(), trail.value());
            });
            for (var tag : tags.entrySet()) {
                Trail<@Nullable Nbt> trail = tag.getValue();
                if (trail.changes()) edit.tag(tag.getKey(), trail.now(), trail.value());
            }
            return new Undo(edit.build(), left);
        }

        private Block blockAt(int cell) {
            return new Block(
                    now.block(cell),
                    now.entities().isEmpty() ? null : now.entities().get(cell));
        }
    }
}
