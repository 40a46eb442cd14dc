package dev.chunkyard.commit;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.metrics.Histograms;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Where a save's time goes, and what becomes of its chunks. */
final class CommitMetrics {
    enum Phase {
        /** Waiting for a checkpoint to make room, or for an earlier save of the same chunk. */
        QUEUE,
        MERGE,
        LOCK_WAIT,
        LOCK_HOLD,
        SYNC
    }

    private final Map<Phase, Timer> phases = new EnumMap<>(Phase.class);
    private final Map<SaveResult.Outcome, Counter> outcomes = new EnumMap<>(SaveResult.Outcome.class);
    private final Counter conflicts;

    CommitMetrics(MeterRegistry registry) {
        for (Phase phase : Phase.values()) {
            phases.put(
                    phase,
                    Histograms.timer(registry, "chunkyard.save.phase", "One phase of a save", "phase", label(phase)));
        }
        for (SaveResult.Outcome outcome : SaveResult.Outcome.values()) {
            outcomes.put(
                    outcome,
                    Counter.builder("chunkyard.saved.chunks")
                            .description("Chunks in saves")
                            .tag("outcome", label(outcome))
                            .register(registry));
        }
        conflicts = Counter.builder("chunkyard.conflicts")
                .description("Blocks, biome cells and tags that were refused")
                .register(registry);
    }

    void count(SaveResult answer, int refusedCells) {
        answer.chunks()
                .forEach(part -> requireNonNull(outcomes.get(part.outcome())).increment());
        conflicts.increment(refusedCells);
    }

    Stopwatch start() {
        return new Stopwatch();
    }

    private static String label(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }

    /** Times the phases of one save. */
    final class Stopwatch {
        private long last = System.nanoTime();
        private @Nullable Phase unrecorded;
        private long unrecordedNanos;

        /** Ends a phase, and leaves recording it to the next {@link #lap}: this is called while a lock is held. */
        void split(Phase phase) {
            long now = System.nanoTime();
            unrecorded = phase;
            unrecordedNanos = now - last;
            last = now;
        }

        void lap(Phase phase) {
            last = Histograms.lap(requireNonNull(phases.get(phase)), last);
            if (unrecorded != null)
                requireNonNull(phases.get(unrecorded)).record(unrecordedNanos, TimeUnit.NANOSECONDS);
            unrecorded = null;
        }
    }
}
