package dev.chunkyard.client;

import java.util.List;
import java.util.stream.Collectors;
import net.minestom.server.coordinate.BlockVec;

/**
 * Some edits were refused, and the shard shows the stored values. A save's other edits are stored; those of an atomic edit
 * are all undone.
 */
public final class ConflictException extends ChunkyardException {
    private final transient List<Conflict> conflicts;

    /** For the library's own use. */
    public ConflictException(String world, List<Conflict> conflicts, boolean atomic) {
        super(describe(world, conflicts, atomic), null);
        this.conflicts = List.copyOf(conflicts);
    }

    /** The refused edits. */
    public List<Conflict> conflicts() {
        return conflicts;
    }

    private static String describe(String world, List<Conflict> conflicts, boolean atomic) {
        return conflicts.size()
                + (conflicts.size() == 1 ? " edit of " : " edits of ")
                + world
                + (conflicts.size() == 1 ? " was" : " were")
                + (atomic ? " refused, so nothing of the atomic edit is stored: " : " refused, and all others stored: ")
                + conflicts.stream().limit(5).map(ConflictException::describe).collect(Collectors.joining("; "))
                + (conflicts.size() > 5 ? "; ..." : "");
    }

    private static String describe(Conflict conflict) {
        String what = switch (conflict) {
            case Conflict.OfBlock block ->
                block.refused().state() + " at " + at(block.position()) + " stays "
                        + (block.stored().stateId() == block.refused().stateId()
                                ? "as it is stored"
                                : block.stored().state());
            case Conflict.OfBiome biome ->
                "biome " + biome.refused() + " at " + at(biome.position()) + " stays " + biome.stored();
            case Conflict.OfChunkTag tag -> "tag '" + tag.key() + "' of chunk " + tag.chunkX() + "," + tag.chunkZ();
            case Conflict.OfInstanceTag tag -> "instance tag '" + tag.key() + "'";
        };
        return what
                + switch (conflict.reason()) {
                    case CHANGED -> " (changed by another shard or a rollback)";
                    case CLAIMED -> " (claimed by another shard)";
                    case CLAIM_LOST -> " (this shard's claim has ended)";
                    case TOO_LARGE -> " (past a limit)";
                    case DAMAGED -> " (the stored chunk is damaged)";
                };
    }

    private static String at(BlockVec position) {
        return position.blockX() + "," + position.blockY() + "," + position.blockZ();
    }
}
