package dev.chunkyard.format;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The light arrays as a file has them, some left out. Missing block light is darkness. Missing sky light is darkness in
 * a section that holds blocks; in open air it repeats the bottom row of the next stored section above, and is 15 if
 * there is none.
 */
final class StoredLight {
    private static final int ROW_BYTES = 128;

    private final byte[] @Nullable [] sky = new byte[256][];
    private final byte[] @Nullable [] block = new byte[256][];
    private boolean hasSky;

    void put(int y, byte @Nullable [] skyLevels, byte @Nullable [] blockLevels) {
        hasSky |= skyLevels != null;
        sky[y & 255] = skyLevels;
        block[y & 255] = blockLevels;
    }

    byte @Nullable [] sky(int y) {
        return sky[y & 255];
    }

    byte @Nullable [] block(int y) {
        return block[y & 255];
    }

    boolean hasSky() {
        return hasSky;
    }

    ChunkLight resolve(ChunkData chunk, boolean hasSky) {
        int min = chunk.minSection() - 1;
        byte[][] skies = new byte[chunk.sections().size() + 2][];
        byte[][] blocks = new byte[skies.length][];
        byte[] above = ChunkLight.BRIGHT;
        for (int i = skies.length - 1; i >= 0; i--) {
            blocks[i] = Objects.requireNonNullElse(block(min + i), ChunkLight.DARK);
            byte[] stored = sky(min + i);
            if (stored != null) skies[i] = above = stored;
            else skies[i] = hasSky && chunk.section(min + i).isAir() ? repeatBottomRow(above) : ChunkLight.DARK;
        }
        return new ChunkLight(min, hasSky, skies, blocks);
    }

    /** Leaves out a sky section only where the section above already implies it, so that no reader can mistake it. */
    static StoredLight of(ChunkData chunk, ChunkLight light) {
        StoredLight stored = new StoredLight();
        byte[] above = ChunkLight.BRIGHT;
        for (int y = chunk.endSection(); y >= chunk.minSection() - 1; y--) {
            byte[] levels = light.sky(y);
            boolean implied = !light.hasSky()
                    || (ChunkLight.isUniform(levels)
                            && Arrays.equals(levels, 0, ROW_BYTES, above, 0, ROW_BYTES)
                            && (levels[0] == 0
                                    || (chunk.section(y).isAir()
                                            && chunk.section(y - 1).isAir())));
            if (!implied) above = levels;
            stored.put(
                    y, implied ? null : levels, Arrays.equals(light.block(y), ChunkLight.DARK) ? null : light.block(y));
        }
        return stored;
    }

    private static byte[] repeatBottomRow(byte[] above) {
        if (ChunkLight.isUniform(above)) return above;
        byte[] levels = new byte[ChunkLight.SECTION_BYTES];
        for (int row = 0; row < 16; row++) System.arraycopy(above, 0, levels, row * ROW_BYTES, ROW_BYTES);
        return levels;
    }
}
