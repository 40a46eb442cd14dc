package dev.chunkyard.schedule;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** Time that passes only by work and by sleep, and whose sleeps may end late or early. */
final class FakeClock implements Pacer.Clock {
    /** Just before the counter overflows, as System.nanoTime() may be. */
    long now = Long.MAX_VALUE - 1_000_000;

    LongUnaryOperator actualSleep = asked -> asked;
    final List<Long> sleeps = new ArrayList<>();

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public void sleep(long nanos) {
        sleeps.add(nanos);
        now += actualSleep.applyAsLong(nanos);
    }

    /** Runs paced tasks, and returns the share of the time that was work. */
    double work(Pacer pacer, int tasks, long taskNanos) {
        long start = now;
        for (int i = 0; i < tasks; i++) {
            now += taskNanos;
            pacer.pace();
        }
        return (double) tasks * taskNanos / (now - start);
    }
}
