package dev.chunkyard.format;

/**
 * Numbers the cells of a chunk. A block cell is {@code y << 8 | z << 4 | x} with the world's signed y, so its section
 * is {@code cell >> 12} and its place there {@code cell & 4095}. A biome cell is the same with two bits for x and z, in
 * units of four blocks.
 */
public final class Cells {
    private Cells() {}

    /** The block cell at world coordinates. */
    public static int block(int x, int y, int z) {
        return (y << 8) | ((z & 15) << 4) | (x & 15);
    }

    public static int worldX(ChunkPos chunk, int cell) {
        return chunk.x() * 16 + (cell & 15);
    }

    public static int worldY(int cell) {
        return cell >> 8;
    }

    public static int worldZ(ChunkPos chunk, int cell) {
        return chunk.z() * 16 + ((cell >> 4) & 15);
    }

    /** The block cell at the lowest corner of a biome cell. */
    public static int cornerOfBiome(int biomeCell) {
        return block((biomeCell & 3) * 4, (biomeCell >> 4) * 4, ((biomeCell >> 2) & 3) * 4);
    }
}
