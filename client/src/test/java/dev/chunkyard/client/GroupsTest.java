package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.Closer;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.testkit.Ports;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.transport.Slots;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shards on three nodes whose worlds lie in three groups. Each is given one node's address. */
class GroupsTest {
    private static final int GROUPS = 3;

    @TempDir
    Path folder;

    @Test
    void worldsAreListedClaimedAndRenamedAcrossGroupsAndFollowersServeMaps() throws Exception {
        Terrain.write(folder.resolve("n0/worlds/lobby"), 1, Terrain::flat);
        try (Closer nodes = Closer.create();
                Network network = new Network(folder.resolve("unused"))) {
            String peers = IntStream.range(0, 3)
                    .mapToObj(node -> "n" + node + "=127.0.0.1:" + Ports.free())
                    .collect(Collectors.joining(","));
            List<ChunkyardServer> servers = new ArrayList<>();
            for (int node = 0; node < 3; node++) servers.add(nodes.register(start("n" + node, peers)));
            Awaitility.await()
                    .atMost(Duration.ofMinutes(2))
                    .until(() -> servers.stream()
                            .allMatch(server -> server.groups().size() == GROUPS
                                    && sum(List.of(server), "ready") == 1
                                    && sum(List.of(server), "cluster.spreading") == 0));
            int port = servers.getFirst().port();

            Chunkyard yard = network.shardAt(port, "builder", builder -> builder.lease(Duration.ofSeconds(5)));
            List<String> islands = IntStream.range(0, GROUPS)
                    .mapToObj(group -> nameIn(group, "island"))
                    .toList();
            for (String island : islands) yard.createWorld(island, "lobby");
            String renamed = nameIn(2, "renamed");
            yard.renameWorld(islands.getFirst(), renamed);
            List<String> names = List.of(renamed, islands.get(1), islands.get(2));
            assertThat(yard.worlds(""))
                    .containsExactlyElementsOf(Stream.concat(Stream.of("lobby"), names.stream())
                            .sorted()
                            .toList());

            Chunkyard other = network.shardAt(port, "other", builder -> builder.lease(Duration.ofSeconds(5)));
            List<Claim> claims = names.stream()
                    .map(name -> other.world(name).claim(Duration.ZERO))
                    .toList();
            Thread.sleep(Duration.ofSeconds(6));
            for (String name : names)
                assertThatThrownBy(() -> yard.world(name).claim(Duration.ZERO)).isInstanceOf(BusyException.class);
            claims.forEach(Claim::close);

            InstanceContainer lobby = network.over(yard.world("lobby").loader());
            lobby.loadChunk(0, 0).join();
            // Each shard keeps to one copy of three, by chance.
            for (int shard = 0; shard < 60 && (shard < 4 || sum(servers, "cluster.follower.reads") == 0); shard++) {
                lobby.setBlock(0, 100 + shard, 0, Block.STONE);
                lobby.saveChunksToStorage().join();
                RemoteWorld seen = network.shardAt(port, "visitor", builder -> builder)
                        .world("lobby")
                        .readOnly();
                assertThat(Network.block(network.over(seen.loader()), 0, 100 + shard, 0))
                        .isEqualTo(Block.STONE);
                assertThat(Network.block(network.ticking(seen.createThrowawayInstance()), 0, 100 + shard, 0))
                        .isEqualTo(Block.STONE);
            }
            assertThat(sum(servers, "cluster.follower.reads")).isPositive();
        }
    }

    private ChunkyardServer start(String node, String peers) throws IOException {
        return ChunkyardServer.start(
                new LocalDisk(),
                new ServerConfig(
                        null,
                        Map.of(),
                        Map.of(
                                "data",
                                folder.resolve(node).toString(),
                                "port",
                                "0",
                                "http-port",
                                "0",
                                "disk-reserve",
                                "0",
                                "cluster.node",
                                node,
                                "cluster.peers",
                                peers,
                                "cluster.groups",
                                String.valueOf(GROUPS),
                                "cluster.election-timeout",
                                "1s")));
    }

    private static double sum(List<ChunkyardServer> servers, String metric) {
        return servers.stream()
                .mapToDouble(server -> server.registry()
                        .get("chunkyard." + metric)
                        .meter()
                        .measure()
                        .iterator()
                        .next()
                        .getValue())
                .sum();
    }

    private static String nameIn(int group, String stem) {
        return IntStream.range(0, 100)
                .mapToObj(number -> stem + number)
                .filter(name -> Slots.of(name) * GROUPS / Slots.COUNT == group)
                .findFirst()
                .orElseThrow();
    }
}
