package dev.chunkyard.format;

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
        Search search = new Search();
        for (int s = chunk.sections().size() - 1; s >= 0 && search.openMaps != 0; s--)
            search.descend(chunk.sections().get(s).blocks(), s * 16);
        // The width follows the dimension's height, and editors leave out an overworld chunk's empty upper sections.
        int sections = Math.max(chunk.sections().size(), chunk.minSection() == -4 ? 24 : 1);
        int bits = 32 - Integer.numberOfLeadingZeros(sections * 16);
        out.key(NbtType.COMPOUND, "Heightmaps");
        for (int map = 0; map < NAMES.size(); map++)
            out.key(NbtType.LONG_ARRAY, NAMES.get(map)).longArray(pack(search.heights[map], bits));
        out.end();
    }

    private static long[] pack(int[] heights, int bits) {
        long[] words = new long[Math.ceilDiv(256, 64 / bits)];
        for (int column = 0, word = 0, shift = 0; column < 256; column++, shift += bits) {
            if (shift + bits > 64) {
                word++;
                shift = 0;
            }
            words[word] |= (long) heights[column] << shift;
        }
        return words;
    }

    /** Goes down a chunk by packed words, and passes over those that repeat one of air, or of water that is counted. */
    private static final class Search {
        final int[][] heights = new int[NAMES.size()][256];

        /** A bit for each heightmap in which some column has not found its block yet. */
        int openMaps = 15;

        /** For each column, a bit for each heightmap that has found its block. */
        private final int[] found = new int[256];

        private final int[] columnsFound = new int[NAMES.size()];

        void descend(Paletted<BlockState> blocks, int floor) {
            // For each palette entry, a bit for each heightmap that it counts in.
            int[] counts = new int[blocks.palette().size()];
            int anyCounts = 0;
            for (int i = 0; i < counts.length; i++) {
                counts[i] = blocks.palette().get(i).heightmapBits() & openMaps;
                anyCounts |= counts[i];
            }
            if (anyCounts == 0) return;
            if (blocks.bits() > 0) descend(blocks.words(), blocks.bits(), counts, floor);
            else for (int column = 0; column < 256; column++) meet(anyCounts, (15 << 8) | column, floor);
        }

        private void descend(long[] words, int bits, int[] counts, int floor) {
            boolean barren = false;
            for (int w = words.length - 1; w >= 0 && openMaps != 0; w--) {
                if (barren && words[w] == words[w + 1]) continue;
                // The last word may have fields that are no cells.
                barren = (meetAll(words[w], w * (64 / bits), bits, counts, floor) & openMaps) == 0
                        && w < words.length - 1;
            }
        }

        /** Returns the heightmaps that any of the word's cells counts in. */
        private int meetAll(long word, int first, int bits, int[] counts, int floor) {
            int any = 0;
            for (int cell = first, end = Math.min(Paletted.BLOCKS, first + 64 / bits); cell < end; cell++) {
                int maps = counts[(int) word & ((1 << bits) - 1)];
                word >>>= bits;
                any |= maps;
                if ((maps & ~found[cell & 255]) != 0) meet(maps, cell, floor);
            }
            return any;
        }

        private void meet(int maps, int cell, int floor) {
            int column = cell & 255;
            for (int left = maps & ~found[column]; left != 0; left &= left - 1) {
                int map = Integer.numberOfTrailingZeros(left);
                heights[map][column] = floor + (cell >> 8) + 1;
                if (++columnsFound[map] == 256) openMaps &= ~(1 << map);
            }
            found[column] |= maps;
        }
    }
}
