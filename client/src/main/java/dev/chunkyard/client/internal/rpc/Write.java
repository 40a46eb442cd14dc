package dev.chunkyard.client.internal.rpc;

import com.google.protobuf.UnsafeByteOperations;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Payload;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.SavedChunk;
import org.jspecify.annotations.Nullable;

/**
 * One change in a save.
 *
 * @param pos null for the world's tags
 * @param origin the chunk that the edit started from, if the server may lack it
 * @param generated whether that is a generator's output
 * @param fence the token of the claim that the edit was made under, or 0
 * @param rollbacks how many rollbacks the shard had caught up with when it was made
 * @param group neighbours with one number other than 0 are stored whole or not at all
 * @param author null for the shard itself
 */
public record Write(
        @Nullable ChunkPos pos,
        ChunkEdit edit,
        @Nullable Payload origin,
        boolean generated,
        long fence,
        int rollbacks,
        int group,
        @Nullable Author author) {
    /** What became of a write. */
    public enum Outcome {
        /** All but what is refused is stored. */
        MERGED,
        CLAIMED,
        FENCED,
        /** Something in its group was refused. */
        ABORTED,
        /** The chunk is not stored, and the write had no origin. */
        MISSING,
        DAMAGED,
        TOO_LARGE
    }

    /**
     * The server's answer to a write.
     *
     * @param refused from the values that were sent to those that stay
     * @param existed whether the write had an origin for a chunk that was stored already
     * @param rollbacks how many the world has had
     */
    public record Answer(
            Outcome outcome, long version, ChunkEdit refused, boolean existed, int rollbacks, String problem) {
        static Answer of(SavedChunk saved, int rollbacks) {
            Outcome outcome = switch (saved.getOutcome()) {
                case MERGED -> Outcome.MERGED;
                case CLAIMED -> Outcome.CLAIMED;
                case FENCED -> Outcome.FENCED;
                case ABORTED -> Outcome.ABORTED;
                case MISSING -> Outcome.MISSING;
                case FAILED, OUTCOME_UNSPECIFIED, UNRECOGNIZED ->
                    saved.getInvalid() ? Outcome.TOO_LARGE : Outcome.DAMAGED;
            };
            ChunkEdit refused = saved.getRefused().isEmpty()
                    ? ChunkEdit.NONE
                    : EditCodec.decode(saved.getRefused().toByteArray());
            return new Answer(outcome, saved.getVersion(), refused, saved.getExisted(), rollbacks, saved.getProblem());
        }
    }

    ChunkChange wire() {
        ChunkChange.Builder change =
                ChunkChange.newBuilder().setFence(fence).setRollbacks(rollbacks).setGroup(group);
        if (pos == null) change.setOfWorldTags(true);
        else change.setX(pos.x()).setZ(pos.z());
        if (!edit.isEmpty()) change.setEdit(UnsafeByteOperations.unsafeWrap(EditCodec.encode(edit)));
        if (author != null) change.setActor(author.wire());
        if (origin != null)
            change.setGenerated(generated)
                    .getOriginBuilder()
                    .setCompression(origin.compression().id())
                    .setData(UnsafeByteOperations.unsafeWrap(origin.bytes()));
        return change.build();
    }
}
