package dev.chunkyard.client;

import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.SavedChunk;
import java.util.ArrayList;
import java.util.List;
import net.minestom.server.coordinate.BlockVec;

/** Turns a refused edit into what game code is told. */
final class Conflicts {
    private Conflicts() {}

    static List<Conflict> of(ChunkPos pos, ChunkEdit refused, SavedChunk.Outcome outcome) {
        Conflict.Reason reason = reason(outcome);
        List<Conflict> conflicts = new ArrayList<>();
        refused.forEachBlock((cell, sent, stored) -> conflicts.add(new Conflict.OfBlock(
                reason,
                position(pos, cell),
                Blocks.block(sent, refused.entity(cell).before()),
                Blocks.block(stored, refused.entity(cell).after()))));
        refused.forEachBiome((cell, sent, stored) ->
                conflicts.add(new Conflict.OfBiome(reason, position(pos, Cells.cornerOfBiome(cell)), sent, stored)));
        refused.tags()
                .forEach((key, change) -> conflicts.add(new Conflict.OfChunkTag(
                        reason, pos.x(), pos.z(), key, Tags.parse(change.before()), Tags.parse(change.after()))));
        return conflicts;
    }

    static Conflict.Reason reason(SavedChunk.Outcome outcome) {
        return switch (outcome) {
            case CLAIMED -> Conflict.Reason.CLAIMED;
            case FENCED -> Conflict.Reason.CLAIM_LOST;
            default -> Conflict.Reason.CHANGED;
        };
    }

    private static BlockVec position(ChunkPos pos, int cell) {
        return new BlockVec(Cells.worldX(pos, cell), Cells.worldY(cell), Cells.worldZ(pos, cell));
    }
}
