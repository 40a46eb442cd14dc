package dev.chunkyard.format;

import java.util.List;
import java.util.Map;

/**
 * The blocks and biomes of 16 by 16 by 16 cells.
 *
 * @param other the section's keys that mean nothing to us
 */
public record SectionData(Paletted<BlockState> blocks, Paletted<String> biomes, Map<String, Nbt> other) {
    /** What a chunk holds where it has no section. */
    public static final SectionData EMPTY = new SectionData(
            Paletted.uniform(Paletted.BLOCKS, BlockState.AIR), Paletted.uniform(Paletted.BIOMES, "minecraft:plains"));

    /** An empty section that its writer left out, and that we leave out too. Told from {@link #EMPTY} by identity. */
    static final SectionData OMITTED = new SectionData(EMPTY.blocks, EMPTY.biomes);

    public SectionData(Paletted<BlockState> blocks, Paletted<String> biomes) {
        this(blocks, biomes, Map.of());
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isOmitted() {
        return this == OMITTED;
    }

    /** Whether every block is some kind of air. */
    public boolean isAir() {
        List<BlockState> palette = blocks.palette();
        boolean anyAir = false, anyOther = false;
        for (BlockState state : palette) {
            if (state.isAir()) anyAir = true;
            else anyOther = true;
        }
        if (!anyAir || !anyOther) return anyAir;
        for (int cell = 0; cell < Paletted.BLOCKS; cell++) {
            if (!blocks.get(cell).isAir()) return false;
        }
        return true;
    }
}
