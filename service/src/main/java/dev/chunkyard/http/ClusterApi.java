package dev.chunkyard.http;

import dev.chunkyard.command.NodeReport;
import dev.chunkyard.node.GroupView;
import dev.chunkyard.node.Overview;
import dev.chunkyard.peer.Peers;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;

/** The nodes of a cluster, as this one sees them. */
final class ClusterApi {
    /** {@code problem} is why some or all worlds take no saves, or empty. Those are in the {@code leaderless} groups. */
    record Cluster(
            String self, String problem, int groups, List<Integer> leaderless, String spreading, List<NodeRow> nodes) {}

    /** {@code lag} counts the committed entries that it has not applied. */
    record NodeRow(
            String name,
            String state,
            boolean member,
            boolean drained,
            boolean leaving,
            long lag,
            String problem,
            String zone,
            int groups,
            long leads,
            long bytes,
            long freeBytes) {}

    private final String self;
    private final Supplier<Overview> survey;
    private final Function<Overview, String> spreading;

    ClusterApi(String self, Supplier<Overview> survey, Function<Overview, String> spreading) {
        this.self = self;
        this.survey = survey;
        this.spreading = spreading;
    }

    Cluster cluster(Query query) {
        Overview overview = survey.get();
        return new Cluster(
                self,
                overview.problem(),
                overview.groups().size(),
                overview.groups().stream()
                        .filter(group -> group.leader() == null)
                        .map(GroupView::firstSlot)
                        .toList(),
                spreading.apply(overview),
                overview.nodes().stream()
                        .map(node -> row(node, overview.heldBy(node.name()), query))
                        .toList());
    }

    private static NodeRow row(Overview.Row node, List<GroupView> held, Query query) {
        NodeReport report = Objects.requireNonNullElse(node.report(), NodeReport.getDefaultInstance());
        return new NodeRow(
                node.name(),
                Objects.toString(node.state(), "unreachable")
                        .toLowerCase(Locale.ROOT)
                        .replace('_', ' '),
                node.member(),
                report.getDrained(),
                node.leaving(),
                node.lag(),
                // What stopped a node may name any world.
                query.mayReadAll() ? node.problem() : "",
                report.getZone(),
                held.size(),
                held.stream()
                        .filter(group -> node.name().equals(group.leader()))
                        .count(),
                Peers.copies(report).mapToLong(NodeReport::getBytes).sum(),
                report.getFreeBytes());
    }
}
