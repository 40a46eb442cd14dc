package dev.chunkyard.world;

import java.util.List;
import java.util.stream.Stream;

/**
 * What became of a {@link Batch}.
 *
 * @param chunks in the order of the request
 * @param rollbacks how many rollbacks the world has had
 */
public record Answer(List<Part> chunks, Part worldTags, int rollbacks) {
    /** The journal stores these by position: add only at the end. */
    public enum Outcome {
        /** All but what is refused is stored. */
        MERGED,
        /** Another connection holds a claim. */
        CLAIMED,
        /** The claim that the edit was made under has ended. */
        FENCED,
        /** The chunk is not stored, and the request had no origin for it. */
        MISSING,
        /** The chunk is unusable, or the change is malformed or past a limit. */
        FAILED,
        /** Something in its group was refused or failed. */
        ABORTED
    }

    /**
     * What became of one chunk.
     *
     * @param refused an encoded edit from the sent values to the stored ones, or empty
     * @param existed whether the request had an origin for a chunk that was stored already
     * @param invalid whether it failed for a reason that sending it again cannot mend
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Part(
            Outcome outcome, long version, byte[] refused, boolean existed, String problem, boolean invalid) {
        static final Part NOTHING = new Part(Outcome.MERGED, 0, new byte[0], false, "", false);
    }

    long bytes() {
        return Stream.concat(chunks.stream(), Stream.of(worldTags))
                .mapToLong(
                        part -> 64 + part.refused().length + 3L * part.problem().length())
                .sum();
    }
}
