package dev.chunkyard.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.tuple;

import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.v1.ClusterInfo;
import dev.chunkyard.v1.NodeInfo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A single server's worlds spread over a cluster that grows and shrinks. */
class SpreadTest {
    private static final int GROUPS = 4;

    @TempDir
    Path folder;

    @Test
    void groupsKeepToZonesAndMoveWithTheirHistoryWhileSavesGoOn() throws IOException {
        List<String> worlds =
                IntStream.range(0, 16).mapToObj(number -> "island-" + number).toList();
        try (TestCluster cluster = new TestCluster(folder)) {
            for (String world : worlds)
                Terrain.write(cluster.data("b").resolve("worlds").resolve(world), 0, Terrain::flat);
            String peers = Stream.of("a", "b", "c", "d").map(cluster::peer).collect(Collectors.joining(","));
            Map.of("a", "north", "b", "north", "c", "east", "d", "south")
                    .forEach((node, zone) -> assertThatNoException()
                            .isThrownBy(() -> cluster.start(
                                    node, "cluster.peers", peers, "cluster.groups", GROUPS, "cluster.zone", zone)));
            AtomicBoolean done = new AtomicBoolean();
            CompletableFuture<Integer> saves =
                    CompletableFuture.supplyAsync(() -> saveInTurns(cluster, worlds, done), Thread::startVirtualThread);
            try {
                ClusterInfo spread = cluster.awaitSpread(GROUPS);
                assertThat(spread.getGroupsList())
                        .allSatisfy(group ->
                                assertThat(group.getMembersList()).hasSize(3).contains("c", "d"));
                assertThat(spread.getNodesList())
                        .extracting(NodeInfo::getGroupsCount)
                        .containsExactly(2, 2, 4, 4);
                assertThat(spread.getNodesList())
                        .extracting(NodeInfo::getLeadsCount)
                        .containsOnly(1);

                cluster.start("e", "cluster.groups", GROUPS, "cluster.zone", "east");
                cluster.ok("cluster", "add", cluster.peer("e"));
                cluster.ok("cluster", "remove", "c", "--yes");
                cluster.await(
                        "its worlds to go",
                        () -> new LocalDisk()
                                        .list(cluster.data("c").resolve("groups"))
                                        .isEmpty()
                                && !Files.exists(cluster.data("c").resolve("worlds")));
                cluster.stop("c");
            } finally {
                done.set(true);
            }
            int count = saves.join();

            assertThat(cluster.awaitSpread(GROUPS).getNodesList())
                    .extracting(NodeInfo::getName, NodeInfo::getGroupsCount)
                    .containsExactly(tuple("a", 2), tuple("b", 2), tuple("d", 4), tuple("e", 4));
            for (int save = 0; save < count; save++) {
                String world = worlds.get(save % worlds.size());
                int y = 100 + save / worlds.size();
                cluster.await(
                        "save " + save + " on the new node",
                        () -> cluster.block("e", world, y).equals("stone"));
            }
            for (String node : List.of("a", "b")) cluster.ok("cluster", "drain", node);
            cluster.stop("a");
            assertThat(cluster.ok("history", worlds.getFirst(), "--limit", 1000)
                            .lines()
                            .filter(line -> line.contains("stone")))
                    .hasSize(Math.ceilDiv(count, worlds.size()));

            cluster.ok("cluster", "remove", "a", "--yes");
            assertThat(cluster.status().getGroupsList())
                    .allSatisfy(group -> assertThat(group.getMembersList()).containsExactly("b", "d", "e"));
        }
    }

    private static int saveInTurns(TestCluster cluster, List<String> worlds, AtomicBoolean done) {
        int count = 0;
        try {
            for (; !done.get() && count < 200 * worlds.size(); count++, LockSupport.parkNanos(50_000_000))
                cluster.place(worlds.get(count % worlds.size()), 100 + count / worlds.size(), "stone");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return count;
    }
}
