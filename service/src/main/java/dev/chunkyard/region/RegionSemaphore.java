package dev.chunkyard.region;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.metrics.Histograms;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** A region's fair semaphore: a load takes one permit, a change takes all. Every wait and every hold is timed. */
public final class RegionSemaphore {
    /** Why the semaphore is taken. */
    public enum Operation {
        LOAD,
        COMMIT,
        CHECKPOINT
    }

    /** The timers, which all regions share. */
    record Timers(Map<Operation, Timer> waits, Map<Operation, Timer> holds) {
        static Timers in(MeterRegistry registry) {
            Timers timers = new Timers(new EnumMap<>(Operation.class), new EnumMap<>(Operation.class));
            for (Operation operation : Operation.values()) {
                String label = operation.name().toLowerCase(Locale.ROOT);
                timers.waits.put(
                        operation,
                        Histograms.timer(
                                registry,
                                "chunkyard.region.lock.wait",
                                "Waiting for a region's semaphore",
                                "operation",
                                label));
                timers.holds.put(
                        operation,
                        Histograms.timer(
                                registry,
                                "chunkyard.region.lock.hold",
                                "Holding a region's semaphore",
                                "operation",
                                label));
            }
            return timers;
        }
    }

    private static final int PERMITS = 64;

    private final Semaphore permits = new Semaphore(PERMITS, true);
    private final Timers timers;
    private final LongAdder waitedNanos = new LongAdder();
    private final LongAdder holds = new LongAdder();

    RegionSemaphore(Timers timers) {
        this.timers = timers;
    }

    /** Several regions must be taken in their natural order. */
    public Hold take(Operation operation) {
        long asked = System.nanoTime();
        permits.acquireUninterruptibly(operation == Operation.LOAD ? 1 : PERMITS);
        return new Hold(operation, asked, System.nanoTime());
    }

    long waitedNanos() {
        return waitedNanos.sum();
    }

    long holds() {
        return holds.sum();
    }

    /** Permits that are held. The timers are told after the release, so that they cost no hold time. */
    public final class Hold implements AutoCloseable {
        private final Operation operation;
        private final long asked;
        private final long granted;

        private Hold(Operation operation, long asked, long granted) {
            this.operation = operation;
            this.asked = asked;
            this.granted = granted;
        }

        @Override
        public void close() {
            long released = System.nanoTime();
            permits.release(operation == Operation.LOAD ? 1 : PERMITS);
            requireNonNull(timers.waits().get(operation)).record(granted - asked, TimeUnit.NANOSECONDS);
            requireNonNull(timers.holds().get(operation)).record(released - granted, TimeUnit.NANOSECONDS);
            waitedNanos.add(granted - asked);
            holds.increment();
        }
    }
}
