package dev.chunkyard.light;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;

/** Why light must be computed at a chunk. */
public sealed interface LightChange {
    ChunkPos pos();

    /** Blocks changed. The light here and around is right for {@code before}, which shares its unchanged sections. */
    record Edited(ChunkPos pos, ChunkData before) implements LightChange {}

    /** The chunk is new. The light around it is right for a world without it. */
    record Arrived(ChunkPos pos) implements LightChange {}

    /** Neither this chunk's light nor its eight neighbours' can be relied on: compute all nine from blocks alone. */
    record Distrusted(ChunkPos pos) implements LightChange {}

    /** Compute this chunk's light from blocks alone, and leave its neighbours as they are. */
    record Recomputed(ChunkPos pos) implements LightChange {}
}
