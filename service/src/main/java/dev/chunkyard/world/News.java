package dev.chunkyard.world;

import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import java.util.List;
import java.util.Set;

/** What a {@link Watch} has to tell. */
public sealed interface News {
    /** The state of the world as a whole. */
    record OfWorld(List<Claims.Held> claims, int rollbacks, boolean tagsChanged) implements News {}

    /** A committed edit, encoded. */
    @SuppressWarnings("ArrayRecordComponent")
    record Edit(ChunkPos pos, long version, byte[] edit) implements News {}

    /** The sections whose light changed, out of the chunk's present light. */
    record Light(ChunkPos pos, ChunkLight light, Set<Integer> skySections, Set<Integer> blockSections)
            implements News {}

    /** The whole chunk, in place of what the watcher has. */
    record Whole(ChunkPos pos, Loaded chunk) implements News {}

    /** All that was due when the shard sent this barrier has been told. */
    record Barrier(long number) implements News {}
}
