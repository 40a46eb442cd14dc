package dev.chunkyard.light;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Optics;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A chunk during one run: the light that it starts from, and the light that it ends with. */
final class Pillar {
    final ChunkPos pos;
    final ChunkData blocks;
    final Reach reach;
    /** By section from the workspace's bottom: 0, or one more than the place of the section's cube in the pool. */
    final int[] cubes;

    private final LightView.Column column;
    private final @Nullable ChunkLight start;
    private final int openFrom;
    private final byte[] @Nullable [] newSky;
    private final byte[] @Nullable [] newBlock;

    /** Starts from {@code start}, or if that is null from darkness under the open sky. */
    Pillar(ChunkPos pos, LightView.Column column, @Nullable ChunkLight start, Reach reach, int height) {
        this.reach = reach;
        this.pos = pos;
        this.column = column;
        this.start = start;
        blocks = column.blocks();
        cubes = new int[height];
        openFrom = start == null ? lowestOpenSection(blocks) : Integer.MAX_VALUE;
        newSky = new byte[blocks.sections().size() + 2][];
        newBlock = new byte[newSky.length][];
    }

    private static int lowestOpenSection(ChunkData blocks) {
        for (int section = blocks.endSection(); section > blocks.minSection(); section--) {
            if (!BlockMasks.isClear(blocks.section(section - 1).blocks())) return section;
        }
        return Integer.MIN_VALUE;
    }

    /** Whether light covers just the sections that it should for these blocks. */
    static boolean fits(ChunkLight light, ChunkData blocks, boolean hasSky) {
        return light.hasSky() == hasSky
                && light.minSection() == blocks.minSection() - 1
                && light.endSection() == blocks.endSection() + 1;
    }

    boolean isFresh() {
        return start == null;
    }

    /** For a fresh chunk, the section from which all are clear up to the sky. */
    int openFrom() {
        return openFrom;
    }

    ChunkPos beside(int face) {
        int step = (face & 1) * 2 - 1;
        return face <= Optics.EAST ? pos.offset(step, 0) : pos.offset(0, step);
    }

    byte[] initial(boolean sky, int section) {
        if (start != null) return levels(start, sky, section);
        return sky && section >= openFrom ? ChunkLight.BRIGHT : ChunkLight.DARK;
    }

    /** Keeps a section's result. {@code levels} is borrowed, and copied only if no equal array exists. */
    void keep(boolean sky, int section, byte[] levels) {
        int index = section - blocks.minSection() + 1;
        if (index < 0 || index >= newSky.length) return;
        ChunkLight old = column.light();
        byte[] stored = old == null ? ChunkLight.DARK : levels(old, sky, section);
        (sky ? newSky : newBlock)[index] = Arrays.equals(levels, stored) ? stored : levels.clone();
    }

    /** The chunk's light, or null if it is what it was. */
    @Nullable
    ChunkLight result(boolean hasSky) {
        int min = blocks.minSection() - 1;
        byte[][] sky = new byte[newSky.length][];
        byte[][] block = new byte[newSky.length][];
        for (int i = 0; i < sky.length; i++) {
            sky[i] = hasSky ? Objects.requireNonNullElse(newSky[i], initial(true, min + i)) : ChunkLight.DARK;
            block[i] = Objects.requireNonNullElse(newBlock[i], initial(false, min + i));
        }
        ChunkLight old = column.light();
        boolean same = old != null && fits(old, blocks, hasSky);
        for (int i = 0; old != null && same && i < sky.length; i++) {
            same = Arrays.equals(sky[i], old.sky(min + i)) && Arrays.equals(block[i], old.block(min + i));
        }
        return same ? null : new ChunkLight(min, hasSky, sky, block);
    }

    private static byte[] levels(ChunkLight light, boolean sky, int section) {
        return sky ? light.sky(section) : light.block(section);
    }
}
