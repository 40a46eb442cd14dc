package dev.chunkyard.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BackupWatchTest {
    @Test
    void theGroupThatIsFurthestBehindOnAnyNodeGivesTheLag() {
        MeterRegistry registry = new SimpleMeterRegistry();
        BackupWatch watch = new BackupWatch(registry, InstantSource.fixed(Instant.EPOCH));
        Map.of("0", 1, "256", 400, "512", 0)
                .forEach((group, lag) -> Gauge.builder("chunkyard.backup.lag", () -> lag)
                        .tag("group", group)
                        .register(registry));
        registry.counter("chunkyard.backup.failures").increment(2);

        assertThat(new BackupWatch.Health(3, "768", 60L, 1, 9L, 1).and(watch.health()))
                .isEqualTo(new BackupWatch.Health(400, "256", 60L, 3, 0L, 1));
    }
}
