package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a chunk lies. The order keeps each region together, and within it each square of 8 by 8 chunks. */
public record ChunkPos(int x, int z) implements Comparable<ChunkPos> {
    public ChunkPos offset(int dx, int dz) {
        return new ChunkPos(x + dx, z + dz);
    }

    /** This chunk and all others up to {@code radius} away along both axes. */
    public List<ChunkPos> around(int radius) {
        List<ChunkPos> square = new ArrayList<>((2 * radius + 1) * (2 * radius + 1));
        for (int dz = -radius; dz <= radius; dz++) {
            for (int dx = -radius; dx <= radius; dx++) square.add(offset(dx, dz));
        }
        return square;
    }

    @Override
    public int compareTo(ChunkPos other) {
        int order = compareAt(other, 5);
        if (order == 0) order = compareAt(other, 3);
        return order != 0 ? order : compareAt(other, 0);
    }

    private int compareAt(ChunkPos other, int shift) {
        int order = Integer.compare(z >> shift, other.z >> shift);
        return order != 0 ? order : Integer.compare(x >> shift, other.x >> shift);
    }

    @Override
    public int hashCode() {
        return x * 0x9E3779B1 + z;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ChunkPos that && x == that.x && z == that.z;
    }

    @Override
    public String toString() {
        return x + "," + z;
    }
}
