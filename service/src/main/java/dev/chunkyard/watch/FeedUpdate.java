package dev.chunkyard.watch;

import dev.chunkyard.claim.Claims;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.load.Loaded;
import java.util.List;
import java.util.Set;

/** What a watch has to tell. */
public sealed interface FeedUpdate {
    /** The state of the world as a whole. */
    record OfWorld(List<Claims.Held> claims, int rollbacks, boolean tagsChanged) implements FeedUpdate {}

    /** A committed edit, encoded. */
    @SuppressWarnings("ArrayRecordComponent")
    record Edit(ChunkPos pos, long version, byte[] edit) implements FeedUpdate {}

    /** The sections whose light changed, out of the chunk's present light. */
    record Light(ChunkPos pos, ChunkLight light, Set<Integer> skySections, Set<Integer> blockSections)
            implements FeedUpdate {}

    /** The whole chunk, in place of what the watcher has. */
    record Whole(ChunkPos pos, Loaded chunk) implements FeedUpdate {}

    /** All that was due when the shard sent this barrier has been told. */
    record Barrier(long number) implements FeedUpdate {}
}
