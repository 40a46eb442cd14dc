package dev.chunkyard.client;

import java.util.List;
import java.util.stream.Collectors;
import net.minestom.server.coordinate.BlockVec;

/** Some edits of a save were refused. All others are stored, and there is nothing to try again. */
public final class ConflictException extends ChunkyardException {
    private final transient List<Conflict> conflicts;

    ConflictException(Target target, List<Conflict> conflicts) {
        super(describe(target, conflicts), null);
        this.conflicts = List.copyOf(conflicts);
    }

    /** The refused edits. */
    public List<Conflict> conflicts() {
        return conflicts;
    }

    static String describe(Target target, List<Conflict> conflicts) {
        return conflicts.size() + (conflicts.size() == 1 ? " edit of " : " edits of ") + target
                + (conflicts.size() == 1 ? " was" : " were")
                + " refused, and all others stored: "
                + conflicts.stream().limit(5).map(ConflictException::describe).collect(Collectors.joining("; "))
                + (conflicts.size() > 5 ? "; ..." : "");
    }

    private static String describe(Conflict conflict) {
        String what = switch (conflict) {
            case Conflict.OfBlock block ->
                block.refused().state() + " at " + at(block.position()) + " stays "
                        + block.stored().state();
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
                };
    }

    private static String at(BlockVec position) {
        return position.blockX() + "," + position.blockY() + "," + position.blockZ();
    }
}
