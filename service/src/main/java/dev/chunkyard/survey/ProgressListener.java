package dev.chunkyard.survey;

/** Hears how far a long job has come. It may throw to stop the job. */
public interface ProgressListener {
    ProgressListener NONE = (_, _, _) -> {};

    void at(String stage, long done, long total);
}
