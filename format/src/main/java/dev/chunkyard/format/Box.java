package dev.chunkyard.format;

/** A box of blocks, with both corners inside it. */
public record Box(int minX, int minY, int minZ, int maxX, int maxY, int maxZ) {
    private static final int FAR = Limits.CHUNK_COORDINATE * 16 + 15;

    public static final Box EVERYWHERE = new Box(-FAR, -2048, -FAR, FAR, 2047, FAR);

    /** The box with these two corners, in any order. */
    public static Box between(int x1, int y1, int z1, int x2, int y2, int z2) {
        return new Box(
                Math.min(x1, x2),
                Math.min(y1, y2),
                Math.min(z1, z2),
                Math.max(x1, x2),
                Math.max(y1, y2),
                Math.max(z1, z2));
    }

    public boolean contains(ChunkPos chunk, int blockCell) {
        int x = Cells.worldX(chunk, blockCell);
        int y = Cells.worldY(blockCell);
        int z = Cells.worldZ(chunk, blockCell);
        return x >= minX && x <= maxX && y >= minY && y <= maxY && z >= minZ && z <= maxZ;
    }

    public boolean touches(ChunkPos chunk) {
        return chunk.x() >= minX >> 4 && chunk.x() <= maxX >> 4 && chunk.z() >= minZ >> 4 && chunk.z() <= maxZ >> 4;
    }

    /** Whether some chunk touches both boxes. */
    public boolean sharesChunkWith(Box other) {
        return minX >> 4 <= other.maxX >> 4
                && other.minX >> 4 <= maxX >> 4
                && minZ >> 4 <= other.maxZ >> 4
                && other.minZ >> 4 <= maxZ >> 4;
    }

    /** Whether every block of the chunk is inside, which is when its tags count as inside too. */
    public boolean covers(ChunkData chunk) {
        return contains(chunk.pos(), chunk.minSection() << 12) && contains(chunk.pos(), (chunk.endSection() << 12) - 1);
    }

    /** The smallest box that holds both. */
    public Box span(Box other) {
        return new Box(
                Math.min(minX, other.minX),
                Math.min(minY, other.minY),
                Math.min(minZ, other.minZ),
                Math.max(maxX, other.maxX),
                Math.max(maxY, other.maxY),
                Math.max(maxZ, other.maxZ));
    }

    @Override
    public String toString() {
        return minX + "," + minY + "," + minZ + ":" + maxX + "," + maxY + "," + maxZ;
    }
}
