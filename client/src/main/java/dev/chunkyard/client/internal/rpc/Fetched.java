package dev.chunkyard.client.internal.rpc;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.UnusableChunkException;
import dev.chunkyard.client.internal.sync.Baseline;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.VoidChunk;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.LoadedChunk;
import io.grpc.Status;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A chunk as the server sent it. It is absent if it has neither bytes nor the short form of void.
 *
 * @param rollbacks how many rollbacks the world had had
 * @param ready what the first {@link #decode} takes, if that was done beforehand
 */
public record Fetched(
        ChunkPos pos,
        @Nullable Payload payload,
        @Nullable VoidChunk empty,
        long version,
        long lightHash,
        int rollbacks,
        @Nullable AtomicReference<Decoded.@Nullable Finished> ready) {
    public Fetched(
            ChunkPos pos,
            @Nullable Payload payload,
            @Nullable VoidChunk empty,
            long version,
            long lightHash,
            int rollbacks) {
        this(pos, payload, empty, version, lightHash, rollbacks, null);
    }

    public static Fetched absent(ChunkPos pos, int rollbacks) {
        return new Fetched(pos, null, null, 0, 0, rollbacks);
    }

    /** Throws for any outcome but "found" and "absent". */
    static Fetched of(LoadedChunk chunk, int rollbacks) {
        ChunkPos pos = new ChunkPos(chunk.getX(), chunk.getZ());
        return switch (chunk.getOutcome()) {
            case FOUND ->
                new Fetched(
                        pos,
                        chunk.hasBytes() ? payload(chunk.getBytes()) : null,
                        chunk.hasBytes()
                                ? null
                                : VoidChunk.decode(chunk.getVoidChunk().toByteArray()),
                        chunk.getVersion(),
                        chunk.getLightHash(),
                        rollbacks);
            case ABSENT -> absent(pos, rollbacks);
            case DAMAGED, TOO_OLD ->
                throw new UnusableChunkException(
                        "The " + chunk.getProblem(), chunk.getOutcome() == LoadedChunk.Outcome.TOO_OLD);
            case UNAVAILABLE, OUTCOME_UNSPECIFIED, UNRECOGNIZED ->
                throw Status.UNAVAILABLE.withDescription(chunk.getProblem()).asRuntimeException();
        };
    }

    static Payload payload(ChunkBytes bytes) {
        return new Payload(
                Compression.byId(bytes.getCompression()), bytes.getData().toByteArray());
    }

    public boolean isAbsent() {
        return payload == null && empty == null;
    }

    /** Decodes a chunk that is not absent, anew at each call. */
    public Supplier<ChunkData> blocks(Target target) {
        return () -> requireNonNull(decode(target)).chunk();
    }

    Fetched decodedNow(Target target) {
        return new Fetched(pos, payload, empty, version, lightHash, rollbacks, new AtomicReference<>(decode(target)));
    }

    /** Null if it is absent. */
    public Decoded.@Nullable Finished decode(Target target) {
        if (ready != null && ready.getAndSet(null) instanceof Decoded.Finished done) return done;
        if (empty != null) return empty.at(pos, target.hasSky());
        try {
            return payload == null ? null : ChunkDecoder.finished(payload, pos, target.hasSky());
        } catch (FormatException e) {
            throw new UnusableChunkException(
                    "The " + target.describe(pos) + " "
                            + new Decoded.Damaged(String.valueOf(e.getMessage())).explanation(),
                    false);
        }
    }

    /** {@code decoded} is this chunk. */
    public Baseline baseline(ChunkData decoded) {
        return payload == null ? Baseline.uncompressed(decoded) : Baseline.of(pos, payload);
    }
}
