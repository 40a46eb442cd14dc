package dev.chunkyard.server;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import java.io.Closeable;

/** The meters of one open group on a node. All groups add to the same counters and timers, and each has its own gauges. */
final class GroupRegistry implements Closeable {
    private final CompositeMeterRegistry own = new CompositeMeterRegistry();
    private final MeterRegistry node;

    GroupRegistry(MeterRegistry node, int group) {
        this.node = node;
        own.config().meterFilter(new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                return id.getType() == Meter.Type.GAUGE ? id.withTag(Tag.of("group", Integer.toString(group))) : id;
            }
        });
        own.add(node);
    }

    MeterRegistry meters() {
        return own;
    }

    /** A gauge would go on showing the parts that it was first made for. */
    @Override
    public void close() {
        own.getMeters().stream()
                .map(Meter::getId)
                .filter(id -> id.getType() == Meter.Type.GAUGE)
                .forEach(node::remove);
    }
}
