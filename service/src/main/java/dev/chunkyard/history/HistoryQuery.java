package dev.chunkyard.history;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.world.WorldRef;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which changes of blocks someone asks for.
 *
 * @param dimension null for all
 * @param actor as people write one, or empty for anyone
 * @param block must hold for the state before or the state after
 * @param untilMillis included, as is {@code sinceMillis}
 */
public record HistoryQuery(
        WorldRef world,
        @Nullable String dimension,
        Box area,
        String actor,
        Predicate<BlockState> block,
        long sinceMillis,
        long untilMillis) {
    /** All that anyone ever changed in an area. */
    public static HistoryQuery of(WorldRef world, @Nullable String dimension, Box area) {
        return new HistoryQuery(world, dimension, area, "", _ -> true, 0, Long.MAX_VALUE);
    }

    public HistoryQuery by(String who) {
        return new HistoryQuery(world, dimension, area, who, block, sinceMillis, untilMillis);
    }

    public HistoryQuery between(long since, long until) {
        return new HistoryQuery(world, dimension, area, actor, block, since, until);
    }
}
