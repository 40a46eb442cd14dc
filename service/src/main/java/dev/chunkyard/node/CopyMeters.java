package dev.chunkyard.node;

import dev.chunkyard.cluster.GroupCopy;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.peer.Peers;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The gauges of one copy, each labelled with its group. */
final class CopyMeters implements AutoCloseable {
    private final List<Meter> meters = new ArrayList<>();
    private final MeterRegistry registry;
    private final int group;

    CopyMeters(GroupCopy copy, Peers peers, DiskUse disk, MeterRegistry registry) {
        this.registry = registry;
        group = copy.folders().number();
        Supplier<Stream<NodeReport>> all = () -> Stream.concat(
                Stream.of(copy.report().build()),
                peers.of(copy.cluster(), group).stream().map(Peers.Seen::report));
        gauge("leader", "1 while this node leads the group and takes its calls", () -> copy.serving() == null ? 0 : 1);
        gauge(
                "term",
                "Raft's term, which rises with each election",
                () -> copy.report().getTerm());
        gauge(
                "applied.entry",
                "The last entry of the group's log that this node has applied",
                () -> copy.report().getApplied());
        gauge(
                "members",
                "Nodes that count towards the group's majority",
                () -> copy.report().getMembersCount());
        gauge("members.reachable", "Those of them that this node hears from, itself included", () -> {
            Set<String> members = copy.report().getMembersMap().keySet();
            return all.get()
                    .filter(other -> other.getTerm() > 0 && members.contains(other.getMember()))
                    .count();
        });
        gauge(
                "lag.entries",
                "Committed entries that this node has not applied",
                () -> copy.isMember()
                        ? Math.max(
                                0,
                                all.get()
                                                .mapToLong(NodeReport::getCommitted)
                                                .max()
                                                .orElse(0)
                                        - copy.report().getApplied())
                        : 0);
        gauge(
                "group.bytes",
                "The size of this node's copy of the group's worlds and snapshots",
                () -> disk.of(copy) instanceof DiskUse.Size size ? size.bytes() : 0);
    }

    @Override
    public void close() {
        meters.forEach(registry::remove);
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        meters.add(Gauge.builder("chunkyard.cluster." + name, value)
                .description(description)
                .tag("group", Integer.toString(group))
                .register(registry));
    }
}
