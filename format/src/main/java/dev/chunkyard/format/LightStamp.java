package dev.chunkyard.format;

import java.util.List;
import java.util.Set;

/**
 * The version of the light's rule that a stored chunk notes, and which chunks without it may be lit wrongly.
 *
 * <p>Under version 1, which noted nothing, every state of a few blocks shone, also when put out or dry. The game keeps
 * the light that it loads, so a chunk that it saved last is no safer. Such a chunk counts as unlit even where its own
 * light is right: the block may shine into a neighbour alone, and lighting a chunk recomputes its neighbours.
 */
final class LightStamp {
    static final int CURRENT = 2;

    private static final Set<String> ALWAYS_SHONE = Set.of(
            "minecraft:campfire",
            "minecraft:soul_campfire",
            "minecraft:redstone_torch",
            "minecraft:redstone_wall_torch",
            "minecraft:sea_pickle");

    /** The levels at which those blocks shone. */
    private static final Set<Integer> THEIR_LEVELS = Set.of(15, 10, 7, 6);

    private LightStamp() {}

    /** Whether the chunk's light, or that around it, may be wrong if it has no stamp. */
    static boolean isSuspect(ChunkData chunk, ChunkLight light) {
        return hasFalseLamp(chunk) || (chunk.version() != 0 && hasDarkLamp(chunk, light));
    }

    /** An unused palette entry counts, since the block's light may have outlasted it. */
    static boolean hasFalseLamp(ChunkData chunk) {
        for (SectionData section : chunk.sections()) {
            for (BlockState state : section.blocks().palette()) {
                if (ALWAYS_SHONE.contains(state.name()) && state.optics().emission() == 0) return true;
            }
        }
        return false;
    }

    /** A lamp that took the place of a false one seemed to change nothing, and kept the game's darkness. */
    private static boolean hasDarkLamp(ChunkData chunk, ChunkLight light) {
        for (int y = chunk.minSection(); y < chunk.endSection(); y++) {
            Paletted<BlockState> blocks = chunk.section(y).blocks();
            List<BlockState> palette = blocks.palette();
            if (palette.stream().noneMatch(LightStamp::resemblesFalseLamp)) continue;
            int[] emissions = palette.stream()
                    .mapToInt(state -> state.optics().emission())
                    .toArray();
            short[] indices = blocks.indices();
            byte[] levels = light.block(y);
            for (int cell = 0; cell < indices.length; cell++) {
                int emission = emissions[indices[cell]];
                if (emission > 0 && ChunkLight.level(levels, cell) < emission) return true;
            }
        }
        return false;
    }

    private static boolean resemblesFalseLamp(BlockState state) {
        return state.optics().opacity() < 15
                && THEIR_LEVELS.contains(state.optics().emission());
    }
}
