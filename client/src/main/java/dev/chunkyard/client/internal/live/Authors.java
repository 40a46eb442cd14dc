package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.rpc.Author;
import dev.chunkyard.format.ChunkPos;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Whose code is running under the instance's monitor, and so whose the changes are that have yet to be captured. */
final class Authors {
    /** {@code chunks} are those that the author may have changed, or null for all. */
    record Turn(
            Author author,
            @Nullable Set<ChunkPos> chunks,
            @Nullable Turn outer) {}

    /** The innermost. It is set only by the thread that holds the monitor, for as long as it does. */
    volatile @Nullable Turn turn;

    /** Null for the shard itself. */
    @Nullable
    Author at(@Nullable ChunkPos pos) {
        for (Turn each = turn; each != null && pos != null; each = each.outer()) {
            if (each.chunks() == null || each.chunks().contains(pos)) return each.author();
        }
        return null;
    }
}
