package dev.chunkyard.world;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.Payload;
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
    static Merged unchanged(CachedChunk chunk, Answer.Part answer) {
        return new Merged(chunk, null, null, false, new byte[0], false, answer);
    }
}
