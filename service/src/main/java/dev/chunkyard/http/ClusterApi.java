package dev.chunkyard.http;

import dev.chunkyard.command.NodeReport;
import dev.chunkyard.node.Overview;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/** The nodes of a cluster, as this one sees them. */
final class ClusterApi {
    /** {@code problem} is why it takes no saves, or empty. */
    record Cluster(String self, String problem, List<NodeRow> nodes) {}

    /** {@code lag} counts the committed entries that it has not applied. */
    record NodeRow(String name, String state, boolean member, boolean drained, long lag, String problem) {}

    private final String self;
    private final Supplier<Overview> survey;

    ClusterApi(String self, Supplier<Overview> survey) {
        this.self = self;
        this.survey = survey;
    }

    Cluster cluster(Query query) {
        Overview overview = survey.get();
        return new Cluster(
                self,
                overview.problem(),
                overview.nodes().stream().map(node -> row(node, query)).toList());
    }

    private static NodeRow row(Overview.Row node, Query query) {
        // What stopped a node may name any world.
        String problem = query.mayReadAll() ? node.problem() : "";
        if (!(node.report() instanceof NodeReport report))
            return new NodeRow(node.name(), "unreachable", node.member(), false, 0, problem);
        String state = String.valueOf(node.state()).toLowerCase(Locale.ROOT).replace('_', ' ');
        return new NodeRow(node.name(), state, node.member(), report.getDrained(), node.lag(), problem);
    }
}
