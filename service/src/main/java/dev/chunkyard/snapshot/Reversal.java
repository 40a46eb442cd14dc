package dev.chunkyard.snapshot;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.SectionData;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a rollback does to one chunk. */
sealed interface Reversal {
    /** The chunk gets back these cells. {@code result} is what it then holds. */
    record Changed(ChunkEdit edit, ChunkData result) implements Reversal {}

    /** It is as it was, or is in neither the world nor the snapshot. */
    record Same() implements Reversal {}

    /** The snapshot does not have it, so it is kept. */
    record Newer() implements Reversal {}

    /** It cannot be rolled back. */
    record Skipped(String problem) implements Reversal {}

    /** Compares a chunk, which is null if it is absent, with what the snapshot has in its place. */
    static Reversal of(@Nullable ChunkData now, Decoded then, Box area) {
        return switch (then) {
            case Decoded.Absent _ -> now == null ? new Same() : new Newer();
            case Decoded.Unusable _ -> new Skipped("the snapshot's copy is damaged or too old");
            case Decoded.Finished(ChunkData old, var _, var _) ->
                now == null ? recreate(old, area) : revert(now, old, area);
        };
    }

    private static Reversal recreate(ChunkData old, Box area) {
        if (!area.covers(old)) return new Skipped("the world has lost it, and the area holds only part of it");
        ChunkData empty = ChunkData.of(old.pos(), old.minSection(), List.of(SectionData.EMPTY));
        return withinLimits(ChunkEdit.between(empty, old), old);
    }

    private static Reversal revert(ChunkData now, ChunkData old, Box area) {
        ChunkPos pos = now.pos();
        ChunkEdit edit = ChunkEdit.between(now, old)
                .filter(
                        cell -> area.contains(pos, cell),
                        cell -> holdsBiomeCell(area, pos, cell),
                        _ -> area.covers(now));
        return edit.isEmpty() ? new Same() : withinLimits(edit, now.with(edit));
    }

    private static Reversal withinLimits(ChunkEdit edit, ChunkData result) {
        try {
            result.checkLimits();
            // Unlike a shard's edit this one was never decoded, and the journal's replay will have to.
            var _ = EditCodec.decode(EditCodec.encode(edit));
            return new Changed(edit, result);
        } catch (FormatException e) {
            return new Skipped(String.valueOf(e.getMessage()));
        }
    }

    /** A biome cell is four blocks each way, and changes only if all of them are inside. */
    private static boolean holdsBiomeCell(Box area, ChunkPos pos, int cell) {
        int corner = Cells.cornerOfBiome(cell);
        return area.contains(pos, corner) && area.contains(pos, corner + Cells.block(3, 3, 3));
    }
}
