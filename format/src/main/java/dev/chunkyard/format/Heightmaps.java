package dev.chunkyard.format;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The four heightmaps of a finished chunk: for each column, the height above the floor of its highest such block. */
public final class Heightmaps {
    static final List<String> NAMES =
            List.of("WORLD_SURFACE", "OCEAN_FLOOR", "MOTION_BLOCKING", "MOTION_BLOCKING_NO_LEAVES");

    private Heightmaps() {}

    /** The packed heightmaps that the chunk was stored with, by name: none once it is edited. */
    public static Map<String, long[]> stored(ChunkData chunk) {
        Nbt stored = chunk.structural().get("Heightmaps");
        if (stored == null || stored.type() != NbtType.COMPOUND) return Map.of();
        Map<String, long[]> maps = new HashMap<>();
        NbtReader in = stored.reader();
        for (int type; (type = in.u8()) != NbtType.END; ) {
            String name = in.utf();
            if (type == NbtType.LONG_ARRAY) maps.put(name, in.longArray());
            else in.skip(type);
        }
        return maps;
    }

    static void write(NbtWriter out, ChunkData chunk) {
        int[][] heights = compute(chunk);
        // The width follows the dimension's height, and editors leave out an overworld chunk's empty upper sections.
        int sections = Math.max(chunk.sections().size(), chunk.minSection() == -4 ? 24 : 1);
        int bits = 32 - Integer.numberOfLeadingZeros(sections * 16);
        int perWord = 64 / bits;
        out.key(NbtType.COMPOUND, "Heightmaps");
        for (int map = 0; map < heights.length; map++) {
            long[] words = new long[Math.ceilDiv(256, perWord)];
            for (int column = 0; column < 256; column++) {
                words[column / perWord] |= (long) heights[map][column] << (column % perWord * bits);
            }
            out.key(NbtType.LONG_ARRAY, NAMES.get(map)).longArray(words);
        }
        out.end();
    }

    private static int[][] compute(ChunkData chunk) {
        int[][] heights = new int[NAMES.size()][256];
        // For each column, a bit for each heightmap that has not found its block yet.
        int[] open = new int[256];
        Arrays.fill(open, 15);
        int anyOpen = 15;
        for (int s = chunk.sections().size() - 1; s >= 0 && anyOpen != 0; s--) {
            Paletted<BlockState> blocks = chunk.sections().get(s).blocks();
            int[] counts = new int[blocks.palette().size()];
            int anyCounts = 0;
            for (int i = 0; i < counts.length; i++) {
                counts[i] = blocks.palette().get(i).heightmapBits();
                anyCounts |= counts[i];
            }
            if ((anyCounts & anyOpen) == 0) continue;
            anyOpen = 0;
            for (int column = 0; column < 256; column++) {
                for (int y = 15; y >= 0 && (open[column] & anyCounts) != 0; y--) {
                    int found = open[column] & counts[blocks.indexAt((y << 8) | column)];
                    open[column] &= ~found;
                    for (; found != 0; found &= found - 1)
                        heights[Integer.numberOfTrailingZeros(found)][column] = s * 16 + y + 1;
                }
                anyOpen |= open[column];
            }
        }
        return heights;
    }
}
