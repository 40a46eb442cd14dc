package dev.chunkyard.client.internal.sync;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.Merge;
import dev.chunkyard.format.Payload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cells that the game changed together in one chunk. Two are never equal, whatever they hold. */
public final class OwnEdit {
    private final ChunkEdit cells;
    private final @Nullable Payload origin;

    /** {@code origin} is the chunk that the edit started from, if that was not the server's. */
    public OwnEdit(ChunkEdit cells, @Nullable Payload origin) {
        this.cells = cells;
        this.origin = origin;
    }

    public ChunkEdit cells() {
        return cells;
    }

    public @Nullable Payload origin() {
        return origin;
    }

    /** What the server would make of this edit, if no claim or rollback barred it. */
    ChunkData mergedInto(ChunkData chunk) {
        Merge merge = cells.sections().isEmpty()
                ? Merge.ofTags(chunk.tags(), cells, false)
                : Merge.of(chunk, cells, origin != null, List.of());
        return chunk.with(merge.accepted());
    }
}
