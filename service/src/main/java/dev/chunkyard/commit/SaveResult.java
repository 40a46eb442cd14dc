package dev.chunkyard.commit;

import dev.chunkyard.command.Fields;
import dev.chunkyard.command.LoggedAnswer;
import java.util.List;

/**
 * What became of a {@link Batch}.
 *
 * @param chunks in the order of the request
 * @param rollbacks how many rollbacks the world has had
 */
public record SaveResult(List<Part> chunks, Part worldTags, int rollbacks) {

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

    static SaveResult of(LoggedAnswer logged) {
        return new SaveResult(
                logged.getChunksList().stream().map(SaveResult::part).toList(),
                part(logged.getWorldTags()),
                logged.getRollbacks());
    }

    LoggedAnswer logged(long sequence) {
        LoggedAnswer.Builder logged = LoggedAnswer.newBuilder()
                .setSequence(sequence)
                .setWorldTags(logged(worldTags))
                .setRollbacks(rollbacks);
        chunks.forEach(part -> logged.addChunks(logged(part)));
        return logged.build();
    }

    private static Part part(LoggedAnswer.Part part) {
        return new Part(
                Outcome.valueOf(part.getOutcome().name()),
                part.getVersion(),
                part.getRefused().toByteArray(),
                part.getExisted(),
                part.getProblem(),
                part.getInvalid());
    }

    private static LoggedAnswer.Part.Builder logged(Part part) {
        return LoggedAnswer.Part.newBuilder()
                .setOutcome(LoggedAnswer.Part.Outcome.valueOf(part.outcome().name()))
                .setVersion(part.version())
                .setRefused(Fields.of(part.refused()))
                .setExisted(part.existed())
                .setProblem(part.problem())
                .setInvalid(part.invalid());
    }
}
