package dev.chunkyard.map;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Limits;
import dev.chunkyard.world.Refusal;

/** A square of 256 by 256 pixels, each of which covers {@code 1 << level} blocks each way. */
public record Tile(Place place, int level, int x, int z) {
    public static final int PIXELS = 256;
    /** A pixel is a chunk here, and a tile 64 regions. */
    public static final int MAX_LEVEL = 4;

    /** The tile that a caller names, if there can be one. */
    public static Tile checked(Place place, int level, int x, int z) {
        if (level < 0 || level > MAX_LEVEL)
            throw Refusal.invalid("a tile's level is 0 to " + MAX_LEVEL + ", not " + level);
        int farthest = (Limits.CHUNK_COORDINATE >> (4 + level)) + 1;
        if (x < -farthest || x > farthest || z < -farthest || z > farthest)
            throw Refusal.invalid("tile " + x + "," + z + " lies beyond the edge of any world");
        return new Tile(place, level, x, z);
    }

    static Tile of(Place place, int level, ChunkPos chunk) {
        return new Tile(place, level, chunk.x() >> (4 + level), chunk.z() >> (4 + level));
    }

    /** The blocks that it shows, at every height. */
    public Box area() {
        int side = PIXELS << level;
        return new Box(
                x * side,
                Box.EVERYWHERE.minY(),
                z * side,
                (x + 1) * side - 1,
                Box.EVERYWHERE.maxY(),
                (z + 1) * side - 1);
    }

    /** Numbers the tile's chunks, row by row. */
    int indexOf(ChunkPos chunk) {
        return Math.floorMod(chunk.z(), chunks()) * chunks() + Math.floorMod(chunk.x(), chunks());
    }

    ChunkPos chunk(int index) {
        return new ChunkPos(x * chunks() + index % chunks(), z * chunks() + index / chunks());
    }

    /** Chunks along one side. */
    int chunks() {
        return 16 << level;
    }
}
