package dev.chunkyard.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/** Timers whose buckets run from a microsecond to a minute. */
public final class Histograms {
    private static final Duration[] BUCKETS = LongStream.iterate(
                    1_000, nanos -> nanos <= 10_000_000_000L, nanos -> nanos * 10)
            .flatMap(decade -> LongStream.of(decade, decade * 5 / 2, decade * 5))
            .mapToObj(Duration::ofNanos)
            .toArray(Duration[]::new);

    private Histograms() {}

    public static Timer timer(MeterRegistry registry, String name, String description, String... tags) {
        return Timer.builder(name)
                .description(description)
                .tags(tags)
                .serviceLevelObjectives(BUCKETS)
                .register(registry);
    }

    /** Records the time since {@code startNanos}, and returns the present. */
    public static long lap(Timer timer, long startNanos) {
        long now = System.nanoTime();
        timer.record(now - startNanos, TimeUnit.NANOSECONDS);
        return now;
    }
}
