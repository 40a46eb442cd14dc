package dev.chunkyard.world;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Payload;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one commit does to one chunk.
 *
 * @param origin the bytes of the chunk that the commit creates, if it does
 * @param edits what turns the stored chunk, or the origin, into the result, in order
 */
record ChunkCommit(
        CachedChunk chunk,
        ChunkData result,
        @Nullable Payload origin,
        boolean generated,
        List<Edit> edits,
        boolean changesLight) {
    /** An encoded edit, and the version that it leads to. */
    @SuppressWarnings("ArrayRecordComponent")
    record Edit(long version, byte[] bytes) {}

    private static final byte[] NO_EDIT = EditCodec.encode(ChunkEdit.NONE);

    /** A commit that has no edit yet, to a stored chunk. */
    static ChunkCommit to(CachedChunk chunk, ChunkData stored) {
        return new ChunkCommit(chunk, stored, null, false, List.of(), false);
    }

    /** A commit that has no edit yet, and creates its chunk. */
    static ChunkCommit creating(CachedChunk chunk, Payload origin, boolean generated) {
        ChunkData data = ChunkDecoder.finished(origin, chunk.pos(), false).chunk();
        return new ChunkCommit(chunk, generated ? data.asGenerated() : data, origin, generated, List.of(), false);
    }

    ChunkCommit then(ChunkEdit edit, long version, int writer) {
        ChunkData next = result.commit(edit, version, writer);
        List<Edit> all = new ArrayList<>(edits);
        all.add(new Edit(version, EditCodec.encode(edit)));
        return new ChunkCommit(
                chunk,
                next,
                origin,
                generated,
                all,
                changesLight
                        || edit.changesLight()
                        || next.sections().size() != result.sections().size());
    }

    /** Whether the chunk is still only an origin, of which nothing is stored. */
    boolean isUnborn() {
        return origin != null && edits.isEmpty();
    }

    /** Whether it stores more than a generator's output. */
    boolean holdsWork() {
        return !generated || edits.stream().anyMatch(edit -> !Arrays.equals(edit.bytes(), NO_EDIT));
    }
}
