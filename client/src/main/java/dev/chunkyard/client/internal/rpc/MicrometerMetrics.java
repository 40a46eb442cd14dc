package dev.chunkyard.client.internal.rpc;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** The {@code chunkyard_client_*} metrics. */
public record MicrometerMetrics(MeterRegistry registry, Timer loads, Timer saves, Counter retries, Counter refused)
        implements ClientMetrics {
    public static ClientMetrics in(MeterRegistry registry) {
        return new MicrometerMetrics(
                registry,
                timer(registry, "chunkyard.client.load", "From asking for a chunk until its bytes are here"),
                timer(registry, "chunkyard.client.save", "From first sending a save until its answer"),
                Counter.builder("chunkyard.client.retries")
                        .description("Calls that were sent again")
                        .register(registry),
                Counter.builder("chunkyard.client.conflicts")
                        .description("Edits that were refused")
                        .register(registry));
    }

    private static Timer timer(MeterRegistry registry, String name, String description) {
        Duration[] buckets = LongStream.iterate(100_000, nanos -> nanos < 100_000_000_000L, nanos -> nanos * 3)
                .mapToObj(Duration::ofNanos)
                .toArray(Duration[]::new);
        return Timer.builder(name)
                .description(description)
                .serviceLevelObjectives(buckets)
                .register(registry);
    }

    @Override
    public void watchOldestUnansweredSave(Supplier<Duration> age) {
        TimeGauge.builder(
                        "chunkyard.client.oldest.unanswered.save.age",
                        () -> age.get().toMillis(),
                        TimeUnit.MILLISECONDS)
                .description("How long the oldest unanswered save has waited")
                .register(registry);
    }

    @Override
    public void loaded(long nanos) {
        loads.record(nanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void saved(long nanos) {
        saves.record(nanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void retried() {
        retries.increment();
    }

    @Override
    public void conflicts(int count) {
        refused.increment(count);
    }
}
