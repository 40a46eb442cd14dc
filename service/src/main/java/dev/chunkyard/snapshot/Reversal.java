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
import dev.chunkyard.history.Rewind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a rollback does to one chunk. */
sealed interface Reversal {
    /** The chunk gets back these cells. {@code result} is what it then holds, and {@code left} what others have changed since. */
    record Changed(ChunkEdit edit, ChunkData result, List<Rewind.Left> left) implements Reversal {}

    /** Nothing of it goes back, or it is in neither the world nor the snapshot. */
    record Same(List<Rewind.Left> left) implements Reversal {}

    /** The snapshot does not have it, so it is kept. */
    record Newer() implements Reversal {}

    /** It cannot be rolled back. */
    record Skipped(String problem) implements Reversal {}

    /** Compares a chunk, which is null if it is absent, with what the snapshot has in its place. */
    static Reversal of(@Nullable ChunkData now, Decoded then, Areas areas) {
        return switch (then) {
            case Decoded.Absent _ -> now == null ? new Same(List.of()) : new Newer();
            case Decoded.Unusable _ -> new Skipped("the snapshot's copy is damaged or too old");
            case Decoded.Finished(ChunkData old, var _, var _) ->
                now == null ? recreate(old, areas) : revert(now, ChunkEdit.between(now, old), List.of(), areas);
        };
    }

    /** Takes the part of an undo that lies in the areas. */
    static Reversal of(ChunkData now, Rewind.Undo undo, Areas areas) {
        return revert(
                now,
                undo.edit(),
                undo.left().stream()
                        .filter(left -> areas.contains(now.pos(), left.cell()))
                        .toList(),
                areas);
    }

    private static Reversal recreate(ChunkData old, Areas areas) {
        if (!areas.covers(old)) return new Skipped("the world has lost it, and the area holds only part of it");
        ChunkData empty = ChunkData.of(old.pos(), old.minSection(), List.of(SectionData.EMPTY));
        return withinLimits(ChunkEdit.between(empty, old), old, List.of());
    }

    private static Reversal revert(ChunkData now, ChunkEdit whole, List<Rewind.Left> left, Areas areas) {
        ChunkPos pos = now.pos();
        ChunkEdit edit = areas.boxes().contains(Box.EVERYWHERE)
                ? whole
                : whole.filter(
                        cell -> areas.contains(pos, cell),
                        cell -> holdsBiomeCell(areas, pos, cell),
                        _ -> areas.covers(now));
        return edit.isEmpty() ? new Same(left) : withinLimits(edit, now.with(edit), left);
    }

    private static Reversal withinLimits(ChunkEdit edit, ChunkData result, List<Rewind.Left> left) {
        try {
            result.checkLimits();
            // Unlike a shard's edit this one was never decoded, and the journal's replay will have to.
            var _ = EditCodec.decode(EditCodec.encode(edit));
            return new Changed(edit, result, left);
        } catch (FormatException e) {
            return new Skipped(String.valueOf(e.getMessage()));
        }
    }

    /** A biome cell is four blocks each way, and changes only if all of them are inside. */
    private static boolean holdsBiomeCell(Areas areas, ChunkPos pos, int cell) {
        int corner = Cells.cornerOfBiome(cell);
        return areas.boxes().stream()
                .anyMatch(area -> area.contains(pos, corner) && area.contains(pos, corner + Cells.block(3, 3, 3)));
    }
}
