package dev.chunkyard.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.access.Grants;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.node.Overview;
import io.helidon.common.uri.UriQuery;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterApiTest {
    @Test
    void onlyWhoMayReadEveryWorldLearnsWhatStoppedANode() {
        NodeReport report =
                NodeReport.newBuilder().setState(NodeReport.State.CATCHING_UP).build();
        Overview.Row node = new Overview.Row("b", "b:25592", report, true, false, 7, "world 'hideout' is missing");
        ClusterApi api = new ClusterApi("a", () -> new Overview("id", false, List.of(node), List.of()), _ -> "");

        assertThat(api.cluster(new Query(UriQuery.empty(), Grants.ALL, List.of()))
                        .nodes())
                .containsExactly(new ClusterApi.NodeRow(
                        "b", "catching up", true, false, false, 7, node.problem(), "", 0, 0, 0, 0));
        assertThat(api.cluster(new Query(UriQuery.empty(), (_, world) -> world.equals("lobby"), List.of()))
                        .nodes())
                .containsExactly(new ClusterApi.NodeRow("b", "catching up", true, false, false, 7, "", "", 0, 0, 0, 0));
    }
}
