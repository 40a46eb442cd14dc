package dev.chunkyard.light;

import dev.chunkyard.format.ChunkPos;
import java.util.Set;
import java.util.stream.IntStream;

/** Where in a chunk light of each level is near enough to a wanted chunk to matter. The rest need not be spread. */
final class Reach {
    /** By which of the nine chunks around are wanted, one bit each in the order of {@link ChunkPos#around}. */
    private static final Reach[] BY_NEIGHBOURS =
            IntStream.range(0, 512).mapToObj(Reach::new).toArray(Reach[]::new);

    private final long[] cells = new long[16 * Strips.PER_LAYER];

    private Reach(int wanted) {
        for (int cell = 0; cell < 256; cell++) {
            int distance = 15;
            for (int left = wanted; left != 0; left &= left - 1) {
                int place = Integer.numberOfTrailingZeros(left);
                distance = Math.min(distance, steps(cell & 15, place % 3) + steps(cell >> 4, place / 3));
            }
            if (distance < 15) cells[(distance + 1) * Strips.PER_LAYER + (cell >> 6)] |= 1L << Strips.bit(cell);
        }
        for (int i = Strips.PER_LAYER; i < cells.length; i++) cells[i] |= cells[i - Strips.PER_LAYER];
    }

    static Reach of(ChunkPos pos, Set<ChunkPos> wanted) {
        if (wanted.contains(pos)) return BY_NEIGHBOURS[1 << 4];
        int places = 0;
        for (int place = 0; place < 9; place++) {
            if (wanted.contains(pos.offset(place % 3 - 1, place / 3 - 1))) places |= 1 << place;
        }
        return BY_NEIGHBOURS[places];
    }

    /** Steps along one axis to the chunk before this one (0), to this one (1) or to the next (2). */
    private static int steps(int coordinate, int chunk) {
        return chunk == 0 ? coordinate + 1 : chunk == 1 ? 0 : 16 - coordinate;
    }

    long cells(int strip, int level) {
        return cells[level * Strips.PER_LAYER + (strip & 3)];
    }
}
