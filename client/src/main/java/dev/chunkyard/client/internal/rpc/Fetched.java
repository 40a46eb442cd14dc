package dev.chunkyard.client.internal.rpc;

import dev.chunkyard.client.UnusableChunkException;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Payload;
import dev.chunkyard.v1.LoadedChunk;
import io.grpc.Status;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A chunk as the server sent it.
 *
 * @param payload null if it is absent
 * @param rollbacks how many rollbacks the world had had
 */
public record Fetched(ChunkPos pos, @Nullable Payload payload, long version, long lightHash, int rollbacks) {
    /** Throws for any outcome but "found" and "absent". */
    static Fetched of(LoadedChunk chunk, int rollbacks) {
        Payload payload = switch (chunk.getOutcome()) {
            case FOUND ->
                new Payload(
                        Compression.byId(chunk.getBytes().getCompression()),
                        chunk.getBytes().getData().toByteArray());
            case ABSENT -> null;
            case DAMAGED, TOO_OLD ->
                throw new UnusableChunkException(
                        "The " + chunk.getProblem(), chunk.getOutcome() == LoadedChunk.Outcome.TOO_OLD);
            case UNAVAILABLE, OUTCOME_UNSPECIFIED, UNRECOGNIZED ->
                throw Status.UNAVAILABLE.withDescription(chunk.getProblem()).asRuntimeException();
        };
        return new Fetched(
                new ChunkPos(chunk.getX(), chunk.getZ()), payload, chunk.getVersion(), chunk.getLightHash(), rollbacks);
    }

    /** Decodes a chunk that is not absent, anew at each call. */
    public Supplier<ChunkData> blocks(Target target) {
        return () -> Objects.requireNonNull(decode(target)).chunk();
    }

    /** Null if it is absent. */
    public Decoded.@Nullable Finished decode(Target target) {
        try {
            return payload == null ? null : ChunkDecoder.finished(payload, pos, target.hasSky());
        } catch (FormatException e) {
            throw new UnusableChunkException(
                    "The " + target.describe(pos) + " "
                            + new Decoded.Damaged(String.valueOf(e.getMessage())).explanation(),
                    false);
        }
    }
}
