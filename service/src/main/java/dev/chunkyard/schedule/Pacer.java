package dev.chunkyard.schedule;

import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;

/**
 * Holds one background job to a duty cycle. Work earns a debt of rest. Sleeps are too coarse for tasks of a few
 * microseconds, so debt gathers until it is worth one, and sleeping too long is credited up to a cap. Not thread-safe.
 */
public final class Pacer {
    /** Time, as tests replace it. */
    public interface Clock {
        Clock SYSTEM = new Clock() {
            @Override
            public long nanos() {
                return System.nanoTime();
            }

            @Override
            public void sleep(long nanos) {
                LockSupport.parkNanos(nanos);
            }
        };

        long nanos();

        /** May return early or late. */
        void sleep(long nanos);
    }

    private static final long WORTH_A_SLEEP_NANOS = 250_000;
    private static final long MAX_CREDIT_NANOS = 5_000_000;
    /** A long rest is taken in parts, so that a job that has become urgent hears of it. */
    private static final long LONGEST_SLEEP_NANOS = 20_000_000;

    private final DoubleSupplier dutyCycle;
    private final Clock clock;
    private double lastDuty;
    private long workStart;
    private long debtNanos;

    /** The job counts as working from now. {@code dutyCycle} is above 0, and 1 means no rest. */
    public Pacer(DoubleSupplier dutyCycle, Clock clock) {
        this.dutyCycle = dutyCycle;
        this.clock = clock;
        this.lastDuty = dutyCycle.getAsDouble();
        this.workStart = clock.nanos();
    }

    /** Counts the time since the last call as work, and rests if enough rest is due. */
    public void pace() {
        long now = clock.nanos();
        debtNanos += (long) ((now - workStart) * (1 - lastDuty) / lastDuty);
        while (!reconfigured() && debtNanos >= WORTH_A_SLEEP_NANOS) {
            clock.sleep(Math.min(debtNanos, LONGEST_SLEEP_NANOS));
            long woke = clock.nanos();
            debtNanos = Math.max(debtNanos - (woke - now), -MAX_CREDIT_NANOS);
            now = woke;
        }
        workStart = now;
    }

    /** Says that the job was idle since the last call, which clears both debt and credit. */
    public void resume() {
        debtNanos = 0;
        workStart = clock.nanos();
    }

    private boolean reconfigured() {
        double duty = dutyCycle.getAsDouble();
        if (duty == lastDuty) return false;
        lastDuty = duty;
        debtNanos = 0;
        return true;
    }
}
