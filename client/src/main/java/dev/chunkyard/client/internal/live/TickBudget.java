package dev.chunkyard.client.internal.live;

import java.util.function.BooleanSupplier;

/** The time that all live instances of a shard may take from one tick, for work that can wait. */
public final class TickBudget {
    private static final long NANOS = 4_000_000;

    /** Less than a tick, and far more than the budget. */
    private static final long PERIOD_NANOS = 25_000_000;

    private long startNanos = System.nanoTime() - PERIOD_NANOS;

    /** Tells whether there is time left. */
    BooleanSupplier start() {
        long deadline = deadline();
        return () -> System.nanoTime() - deadline < 0;
    }

    /** The {@link System#nanoTime} by which to stop. */
    synchronized long deadline() {
        long now = System.nanoTime();
        if (now - startNanos >= PERIOD_NANOS) startNanos = now;
        return startNanos + NANOS;
    }
}
