package dev.chunkyard.cluster;

import static dev.chunkyard.history.Builders.player;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.history.Builders;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.TestStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterHistoryTest {
    @Test
    void historySurvivesAWipedNodeThatThenLeads(@TempDir Path folder) throws IOException {
        try (TestCluster cluster = new TestCluster(folder)) {
            Terrain.write(cluster.data("b").resolve("worlds/w"), 1, Terrain::flat);
            try (TestStore single = new TestStore(cluster.data("b"))) {
                new Builders(single.store, "w").set(player("ann"), 0, 1, 0, "dirt");
            }
            cluster.startAll();
            String first = cluster.leader();
            String wiped = cluster.followers().getFirst();
            String third = cluster.followers().getLast();
            Builders builders = new Builders(cluster.server(first).group(), "w");
            builders.set(player("eve"), 0, 1, 0, "tnt");
            cluster.stop(wiped);
            new Volume(new LocalDisk()).deleteTree(cluster.data(wiped));
            builders.set(player("eve"), 0, 2, 0, "tnt");

            cluster.start(wiped);
            cluster.awaitLevel();
            builders.set(player("bob"), 0, 3, 0, "sand");
            cluster.ok("history", "forget", "bob", "--yes");
            cluster.awaitLevel();

            for (String node : List.of(first, wiped, third))
                assertThat(new Builders(cluster.server(node).group(), "w").story())
                        .containsExactly(
                                "(forgotten) 0,3,0 air>sand",
                                "eve 0,2,0 air>tnt",
                                "eve 0,1,0 dirt>tnt",
                                "ann 0,1,0 air>dirt");
            String story = cluster.ok("history", "w", "--json");
            cluster.stop(third);
            cluster.ok("cluster", "drain", first);
            assertThat(cluster.leader()).isEqualTo(wiped);
            assertThat(cluster.ok("history", "w", "--json")).isEqualTo(story);

            cluster.ok("rollback", "w", "--player", "eve", "--since", "1h", "--yes");
            assertThat(List.of(
                            cluster.block(wiped, "w", 1), cluster.block(wiped, "w", 2), cluster.block(wiped, "w", 3)))
                    .containsExactly("dirt", "air", "sand");
        }
    }
}
