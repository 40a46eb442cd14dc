package dev.chunkyard.http;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How the backup of a node's groups is doing, by the meters that the alerts use too. They only count, so this notes when each last rose. */
public final class BackupWatch {
    /** Between two looks, and so how late a time may be. */
    public static final Duration REST = Duration.ofSeconds(1);

    /** The lag is that of the group which is furthest behind. An age is null if that has not happened since the start. */
    record Health(
            double lagSeconds,
            @Nullable String laggard,
            @Nullable Long baseAgeSeconds,
            long failures,
            @Nullable Long failureAgeSeconds,
            long gaps) {
        /** With another node's. */
        Health and(Health other) {
            Health worse = other.lagSeconds > lagSeconds ? other : this;
            return new Health(
                    worse.lagSeconds,
                    worse.laggard,
                    least(baseAgeSeconds, other.baseAgeSeconds),
                    failures + other.failures,
                    least(failureAgeSeconds, other.failureAgeSeconds),
                    gaps + other.gaps);
        }

        private static @Nullable Long least(@Nullable Long one, @Nullable Long other) {
            return one == null || (other != null && other < one) ? other : one;
        }
    }

    private final InstantSource clock;
    private final MeterRegistry registry;
    private final Rises bases = new Rises("chunkyard.backup.bases");
    private final Rises failures = new Rises("chunkyard.backup.failures");

    /** The meters may come and go with the groups. */
    public BackupWatch(MeterRegistry registry, InstantSource clock) {
        this.clock = clock;
        this.registry = registry;
    }

    public synchronized void look() {
        bases.look(clock.instant());
        failures.look(clock.instant());
    }

    synchronized Health health() {
        look();
        Instant now = clock.instant();
        Optional<Gauge> lag =
                registry.find("chunkyard.backup.lag").gauges().stream().max(Comparator.comparingDouble(Gauge::value));
        return new Health(
                lag.map(Gauge::value).orElse(0.0),
                lag.map(gauge -> gauge.getId().getTag("group")).orElse(null),
                bases.ageSeconds(now),
                failures.count,
                failures.ageSeconds(now),
                count("chunkyard.backup.gaps"));
    }

    private long count(String name) {
        return (long) registry.find(name).counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    private final class Rises {
        private final String name;
        private long count;
        private @Nullable Instant last;

        Rises(String name) {
            this.name = name;
        }

        void look(Instant now) {
            long counted = count(name);
            if (counted > count) last = now;
            count = counted;
        }

        @Nullable
        Long ageSeconds(Instant now) {
            return last == null ? null : Duration.between(last, now).toSeconds();
        }
    }
}
