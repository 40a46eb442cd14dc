package dev.chunkyard.http;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** How the backup is doing, by the meters that the alerts use too. They only count, so this notes when each last rose. */
public final class BackupWatch {
    /** Between two looks, and so how late a time may be. */
    public static final Duration REST = Duration.ofSeconds(1);

    /** An age is null if that has not happened since the worlds were opened. */
    record Health(
            double lagSeconds,
            @Nullable Long baseAgeSeconds,
            long failures,
            @Nullable Long failureAgeSeconds,
            long gaps) {}

    private final InstantSource clock;
    private final Gauge lag;
    private final Rises bases;
    private final Rises failures;
    private final Counter gaps;

    /** The backup must have registered its meters. */
    public BackupWatch(MeterRegistry registry, InstantSource clock) {
        this.clock = clock;
        lag = registry.get("chunkyard.backup.lag").gauge();
        bases = new Rises(registry.get("chunkyard.backup.bases").counter());
        failures = new Rises(registry.get("chunkyard.backup.failures").counter());
        gaps = registry.get("chunkyard.backup.gaps").counter();
    }

    public synchronized void look() {
        bases.look(clock.instant());
        failures.look(clock.instant());
    }

    synchronized Health health() {
        look();
        Instant now = clock.instant();
        return new Health(
                lag.value(), bases.ageSeconds(now), failures.count, failures.ageSeconds(now), (long) gaps.count());
    }

    private static final class Rises {
        private final Counter counter;
        private long count;
        private @Nullable Instant last;

        Rises(Counter counter) {
            this.counter = counter;
        }

        void look(Instant now) {
            long counted = (long) counter.count();
            if (counted > count) last = now;
            count = counted;
        }

        @Nullable
        Long ageSeconds(Instant now) {
            return last == null ? null : Duration.between(last, now).toSeconds();
        }
    }
}
