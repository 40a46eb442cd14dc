package dev.chunkyard.backup;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;

record Meters(Counter requests, Counter uploaded, Counter failures, Counter gaps, Counter bases) {
    static Meters in(MeterRegistry registry) {
        return new Meters(
                counter(registry, "requests", "Calls to the backup's store"),
                counter(registry, "uploaded.bytes", "Bytes that the backup's store has taken"),
                counter(
                        registry,
                        "failures",
                        "Times that shipping the log, a base or retention failed, to be tried again"),
                counter(registry, "gaps", "Times that commands were dropped before they were shipped"),
                counter(registry, "bases", "Bases that were taken"));
    }

    private static Counter counter(MeterRegistry registry, String name, String description) {
        return Counter.builder("chunkyard.backup." + name)
                .description(description)
                .register(registry);
    }
}
