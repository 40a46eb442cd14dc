package dev.chunkyard.commit;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The server's own change to a chunk. */
public interface Rewrite {
    /** What the chunk should hold, or null to leave it. {@code stored} is null for an absent chunk. */
    @Nullable
    ChunkData apply(ChunkPos pos, @Nullable ChunkData stored) throws IOException;
}
