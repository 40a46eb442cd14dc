package dev.chunkyard.client.internal.minestom;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.Conflict;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import java.util.ArrayList;
import java.util.List;
import net.kyori.adventure.nbt.BinaryTag;
import org.jspecify.annotations.Nullable;

/** Turns a refused edit into what game code is told. A null position stands for an instance's tags. */
public final class Conflicts {
    private Conflicts() {}

    /** {@code refused} leads from the values that were sent to those that stay. */
    public static List<Conflict> of(@Nullable ChunkPos pos, ChunkEdit refused, Conflict.Reason reason) {
        List<Conflict> conflicts = new ArrayList<>();
        refused.forEachBlock((cell, sent, stored) -> conflicts.add(new Conflict.OfBlock(
                reason,
                Chunks.position(requireNonNull(pos), cell),
                Blocks.block(sent, refused.entity(cell).before()),
                Blocks.block(stored, refused.entity(cell).after()))));
        refused.forEachBiome((cell, sent, stored) -> conflicts.add(new Conflict.OfBiome(
                reason, Chunks.position(requireNonNull(pos), Cells.cornerOfBiome(cell)), sent, stored)));
        refused.tags()
                .forEach((key, change) ->
                        conflicts.add(ofTag(pos, reason, key, Tags.parse(change.before()), change.after())));
        return conflicts;
    }

    /** For an edit whose new values are to be had only from the game's own objects. */
    static List<Conflict> unstorable(@Nullable ChunkPos pos, ChunkEdit edit, Fingerprint live) {
        List<Conflict> conflicts = new ArrayList<>();
        edit.forEachBlock((cell, before, _) -> conflicts.add(new Conflict.OfBlock(
                Conflict.Reason.TOO_LARGE,
                Chunks.position(requireNonNull(pos), cell),
                requireNonNull(live.entries().get(cell)),
                Blocks.block(before, edit.entity(cell).before()))));
        edit.tags()
                .forEach((key, change) -> conflicts.add(
                        ofTag(pos, Conflict.Reason.TOO_LARGE, key, live.tags().get(key), change.before())));
        return conflicts;
    }

    private static Conflict ofTag(
            @Nullable ChunkPos pos,
            Conflict.Reason reason,
            String key,
            @Nullable BinaryTag refused,
            @Nullable Nbt stored) {
        return pos == null
                ? new Conflict.OfInstanceTag(reason, key, refused, Tags.parse(stored))
                : new Conflict.OfChunkTag(reason, pos.x(), pos.z(), key, refused, Tags.parse(stored));
    }
}
