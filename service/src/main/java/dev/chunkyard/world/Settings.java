package dev.chunkyard.world;

import java.time.Duration;

/**
 * How a group of worlds is sized and paced.
 *
 * @param workers threads for heavy work
 * @param cacheBytes heap for chunks; half of it may wait for a checkpoint
 * @param journalBytes the journal size that starts a checkpoint; saves wait at four times this
 * @param reserveBytes free disk below which saves are refused, so that a checkpoint has room
 * @param dutyCycle the share of time that a background job works
 * @param idleWorld how long an unused world stays in memory
 * @param history its database lies on the real file system, whatever disk the group has
 */
public record Settings(
        int workers,
        long cacheBytes,
        int openRegions,
        Duration checkpointInterval,
        long journalBytes,
        long reserveBytes,
        double dutyCycle,
        Duration idleWorld,
        HistoryPolicy history) {
    /** Without history. */
    public Settings(
            int workers,
            long cacheBytes,
            int openRegions,
            Duration checkpointInterval,
            long journalBytes,
            long reserveBytes,
            double dutyCycle,
            Duration idleWorld) {
        this(
                workers,
                cacheBytes,
                openRegions,
                checkpointInterval,
                journalBytes,
                reserveBytes,
                dutyCycle,
                idleWorld,
                HistoryPolicy.OFF);
    }

    public Settings with(HistoryPolicy other) {
        return new Settings(
                workers,
                cacheBytes,
                openRegions,
                checkpointInterval,
                journalBytes,
                reserveBytes,
                dutyCycle,
                idleWorld,
                other);
    }

    public static Settings defaults() {
        Runtime runtime = Runtime.getRuntime();
        return new Settings(
                runtime.availableProcessors(),
                Math.min(runtime.maxMemory() / 3, 1L << 30),
                256,
                Duration.ofSeconds(30),
                64L << 20,
                512L << 20,
                0.5,
                Duration.ofSeconds(30),
                HistoryPolicy.DEFAULT);
    }
}
