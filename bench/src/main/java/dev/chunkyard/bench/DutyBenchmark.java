package dev.chunkyard.bench;

import dev.chunkyard.schedule.Pacer;
import java.util.List;

/** The share of real time that a paced job works, for short tasks and long ones. */
final class DutyBenchmark {
    private static final long RUN_NANOS = 2_000_000_000;

    private DutyBenchmark() {}

    static void run() {
        System.out.printf("%-10s %-18s %s%n", "setting", "task microseconds", "measured");
        for (double duty : List.of(0.05, 0.5)) {
            for (long task : List.of(5_000L, 2_000_000L))
                System.out.printf("%-10.2f %-18d %.3f%n", duty, task / 1000, measure(duty, task));
        }
    }

    private static double measure(double duty, long taskNanos) {
        Pacer pacer = new Pacer(() -> duty, Pacer.Clock.SYSTEM);
        long start = System.nanoTime();
        long worked = 0;
        while (System.nanoTime() - start < RUN_NANOS) {
            long begun = System.nanoTime();
            while (System.nanoTime() - begun < taskNanos) Thread.onSpinWait();
            worked += System.nanoTime() - begun;
            pacer.pace();
        }
        return (double) worked / (System.nanoTime() - start);
    }
}
