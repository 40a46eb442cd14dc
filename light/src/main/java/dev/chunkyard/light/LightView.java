package dev.chunkyard.light;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import org.jspecify.annotations.Nullable;

/** The world as one run of the {@link LightEngine} sees it. It does not change during the run. */
public interface LightView {
    /**
     * A chunk with the changes already made, and its light from before them.
     *
     * @param light null only for a chunk that is itself {@link LightChange.Arrived} or {@link LightChange.Distrusted}
     */
    record Column(ChunkData blocks, @Nullable ChunkLight light) {}

    /**
     * The chunk at a place at most two chunks from a changed one, or null if it is absent. The light of a chunk that is
     * two away belongs to another run and must not be read. A call may read the disk: ask only for what is needed.
     */
    @Nullable
    Column at(ChunkPos pos);
}
