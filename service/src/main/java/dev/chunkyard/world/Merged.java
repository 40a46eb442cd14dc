package dev.chunkyard.world;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Payload;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One chunk of a commit, judged.
 *
 * @param result the chunk afterwards, or null if it does not change
 * @param origin the bytes of the chunk that the commit creates, if it does
 * @param accepted the encoded edit that turns the stored chunk, or the origin, into the result
 */
@SuppressWarnings("ArrayRecordComponent")
record Merged(
        CachedChunk chunk,
        @Nullable ChunkData result,
        @Nullable Payload origin,
        boolean generated,
        byte[] accepted,
        boolean changesLight,
        Answer.Part answer) {
    private static final byte[] NO_EDIT = EditCodec.encode(ChunkEdit.NONE);

    static Merged unchanged(CachedChunk chunk, Answer.Part answer) {
        return new Merged(chunk, null, null, false, new byte[0], false, answer);
    }

    /** Whether it stores more than a generator's output. */
    boolean holdsWork() {
        return !generated || !Arrays.equals(accepted, NO_EDIT);
    }
}
