package dev.chunkyard.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.Empty;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.raft.Consensus;
import dev.chunkyard.raft.TreeSender;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.ClusterServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.ListWorldsRequest;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.TestStore;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a single server does, on every node of a cluster, and what a node does when its own files fail it. */
class ClusterTest {
    private static final List<String> NODES = List.of("a", "b", "c");
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);

    @TempDir
    Path folder;

    private TestCluster cluster;

    @BeforeEach
    void startFromASingleServersData() throws IOException {
        cluster = new TestCluster(folder);
        Terrain.write(cluster.data("b").resolve("worlds/w"), 2, Terrain::flat);
        try (TestStore single = new TestStore(cluster.data("b"))) {
            single.set("w", 0, 100, 0, "gold_block");
        }
        cluster.startAll("cluster.groups", 1);
    }

    @AfterEach
    void stop() throws IOException {
        cluster.close();
    }

    @Test
    void importsClonesSnapshotsRollbacksRelightsAndTheLargestSavesReachEveryNode() throws IOException {
        Path source = Terrain.write(folder.resolve("source"), 1, Terrain::hills);
        byte[] large = noise(3 << 20, 0);
        Files.write(source.resolve("large.bin"), large);
        cluster.ok("import", source, "--name", "imported");
        cluster.ok("import", source, "--name", "imported", "--replace");
        cluster.ok("files", "put", "imported", "map.json", Files.writeString(folder.resolve("map.json"), "{}"));
        cluster.ok("trim", "imported");
        cluster.ok("snapshot", "create", "w", "before");
        cluster.place("w", 101, "stone");
        cluster.ok("create", "clone", "--template", "w");
        cluster.ok("rename", "clone", "renamed");
        cluster.ok("rollback", "w", "--to", "before", "--yes");
        cluster.ok("relight", "w");
        Map<ChunkPos, ChunkEdit> huge = new TreeMap<>();
        for (ChunkPos pos : ORIGIN.around(2)) huge.put(pos, ballast("huge", (46 << 20) / 25, pos.hashCode()));
        double term = cluster.metric(cluster.leader(), "cluster.term");
        cluster.save("renamed", huge);
        cluster.awaitLevel();

        assertThat(cluster.metric(cluster.leader(), "cluster.term")).isEqualTo(term);
        for (String node : NODES) {
            assertThat(List.of(
                            cluster.block(node, "w", 100),
                            cluster.block(node, "w", 101),
                            cluster.block(node, "renamed", 101)))
                    .containsExactly("gold_block", "air", "stone");
            assertThat(cluster.chunk(node, "renamed", new ChunkPos(2, 2))
                            .chunk()
                            .tags())
                    .containsKey("huge");
            assertThat(cluster.data(node).resolve("worlds/imported/large.bin")).hasBinaryContent(large);
            assertThat(cluster.server(node).group().catalogue().names()).containsExactly("imported", "renamed", "w");
            assertThat(cluster.data(node).resolve("worlds/imported"))
                    .isDirectoryRecursivelyContaining("glob:**/map.json");
            cluster.awaitRelit(node, "w");
            assertThat(cluster.metric(node, "cluster.failures")).isZero();
        }
    }

    @Test
    void aNodeThatIsFarBehindCopiesAnotherAndKeepsFilesShared() throws IOException {
        String away = cluster.followers().getFirst();
        cluster.stop(away);
        cluster.ok("create", "clone", "--template", "w");
        cluster.ok("snapshot", "create", "clone", "kept");
        for (int i = 0; i < 12; i++) cluster.save("w", Map.of(ORIGIN.around(2).get(i), ballast("fill", 900_000, i)));
        for (String node : NODES) {
            if (node.equals(away)) continue;
            cluster.await("the log to shrink", () -> {
                cluster.server(node).group().checkpoints().run();
                return TreeSender.sizeOf(cluster.data(node).resolve("cluster")).getBytes() < 8 << 20;
            });
        }
        Path stray = Terrain.write(cluster.data(away).resolve("worlds/stray"), 0, Terrain::flat);

        cluster.start(away);
        cluster.place("w", 101, "stone");
        cluster.awaitLevel();

        assertThat(cluster.metric(away, "cluster.copies")).isEqualTo(1);
        assertThat(cluster.block(away, "w", 101)).isEqualTo("stone");
        assertThat(new LocalDisk().stat(region(away, "clone")).shared()).isTrue();
        assertThat(stray).doesNotExist();
        assertThat(cluster.data(away).resolve("quarantine/strays/1/stray")).isDirectory();
        cluster.stop(cluster.followers().stream()
                .filter(node -> !node.equals(away))
                .findAny()
                .orElseThrow());
        cluster.ok("cluster", "drain", cluster.leader());
        assertThat(cluster.leader()).isEqualTo(away);
        assertThat(cluster.ok("snapshot", "list", "clone")).contains("kept");
    }

    /** Ratis lets it lead for seconds more, in which another could have been elected. */
    @Test
    void aLeaderWithoutAMajorityAnswersNoReadAndRefusesNoSaveForGood() throws Exception {
        String leader = cluster.leader();
        ManagedChannel direct = Grpc.newChannelBuilder(cluster.address(leader), InsecureChannelCredentials.create())
                .build();
        try {
            var worlds = WorldServiceGrpc.newBlockingStub(direct);
            assertThat(worlds.listWorlds(ListWorldsRequest.getDefaultInstance()).toString())
                    .contains("w");
            BatchSaveRequest save = BatchSaveRequest.newBuilder()
                    .setDimension(DimensionName.newBuilder()
                            .setWorld(WorldName.newBuilder().setName("made-elsewhere")))
                    .build();
            Supplier<Status.Code> refusal =
                    () -> Status.fromThrowable(catchThrowable(() -> ChunkServiceGrpc.newBlockingStub(direct)
                                    .withDeadlineAfter(Duration.ofSeconds(1))
                                    .batchSave(save)))
                            .getCode();
            cluster.await("a refusal", () -> refusal.get() == Status.Code.NOT_FOUND);
            for (String follower : cluster.followers()) cluster.stop(follower);
            Thread.sleep(Consensus.LEAST_ELECTION_TIMEOUT);

            CompletableFuture<Status.Code> refused = CompletableFuture.supplyAsync(refusal, Thread::startVirtualThread);
            assertThatThrownBy(() -> worlds.withDeadlineAfter(Duration.ofSeconds(1))
                            .listWorlds(ListWorldsRequest.getDefaultInstance()))
                    .isInstanceOf(StatusRuntimeException.class);
            assertThat(refused.join()).isIn(Status.Code.UNAVAILABLE, Status.Code.DEADLINE_EXCEEDED);
        } finally {
            direct.shutdownNow();
        }
    }

    @Test
    void aFolderPutThereByHandIsNoWorldAndAStepThatFailsOnOneNodeIsMended() throws IOException {
        String leader = cluster.leader(), other = cluster.followers().getFirst();
        for (String node : List.of(leader, other))
            Terrain.write(cluster.data(node).resolve("worlds/by-hand"), 0, Terrain::flat);
        assertThat(cluster.ok("list")).doesNotContain("by-hand");
        cluster.ok("create", "by-hand", "--template", "w");
        cluster.awaitLevel();
        assertThat(cluster.block(other, "by-hand", 100)).isEqualTo("gold_block");
        assertThat(cluster.data(other).resolve("quarantine/strays/1/by-hand")).isDirectory();

        Files.deleteIfExists(cluster.data(other).resolve("snapshots"));
        Files.writeString(cluster.data(other).resolve("snapshots"), "a file in the folder's way");
        cluster.ok("snapshot", "create", "w", "s");
        cluster.place("w", 101, "stone");
        cluster.await("a copy", () -> cluster.metric(other, "cluster.copies") > (other.equals("b") ? 0 : 1));
        cluster.awaitLevel();

        cluster.ok("snapshot", "restore", "w", "s", "--name", "restored");
        cluster.awaitLevel();
        assertThat(List.of(cluster.block(other, "w", 101), cluster.block(other, "restored", 101)))
                .containsExactly("stone", "air");
    }

    @Test
    void repairTakesChunksFromOtherNodesAndAFollowerThatMeetsDamageMendsItself() throws IOException {
        cluster.place("w", 101, "stone");
        cluster.awaitLevel();
        String first = cluster.leader(), second = cluster.followers().getFirst();
        for (String node : List.of(first, second)) damageWhileStopped(node);
        while (!cluster.leader().equals(first)) cluster.ok("cluster", "drain", cluster.leader());

        TestServer.Run found = cluster.run("verify", "w");
        assertThat(found.exit()).isEqualTo(7);
        assertThat(found.out()).contains("on node " + second);
        cluster.ok("repair", "w", "--yes");
        cluster.ok("verify", "w");
        for (String node : NODES) assertThat(cluster.block(node, "w", 101)).isEqualTo("stone");

        damageWhileStopped(second);
        cluster.place("w", 102, "dirt");
        cluster.await("a failure", () -> cluster.metric(second, "cluster.failures") > 0);
        cluster.awaitLevel();
        assertThat(List.of(cluster.block(second, "w", 101), cluster.block(second, "w", 102)))
                .containsExactly("stone", "dirt");

        String away = cluster.followers().getFirst();
        cluster.stop(away);
        TestServer.Run partly = cluster.run("verify", "w");
        assertThat(partly.exit()).isEqualTo(6);
        assertThat(partly.out()).contains("Faults: 0");
        assertThat(partly.err()).contains("node " + away, "not checked");
    }

    @Test
    void nodesAreAddedAndRemovedAndOneSurvivorIsRecovered() throws IOException {
        cluster.start("d", "cluster.groups", 1);
        ManagedChannel direct = Grpc.newChannelBuilder(cluster.address("d"), InsecureChannelCredentials.create())
                .build();
        cluster.await(
                "its reason",
                () -> ClusterServiceGrpc.newBlockingStub(direct)
                        .getCluster(Empty.getDefaultInstance())
                        .toString()
                        .contains("chunkyard cluster add " + cluster.peer("d")));
        direct.shutdownNow();
        cluster.ok("cluster", "add", cluster.peer("d"));
        String removed = cluster.leader();
        cluster.ok("cluster", "remove", removed, "--yes");
        cluster.await("it to leave", () -> cluster.metric(removed, "ready") == 0);
        cluster.stop(removed);
        cluster.place("w", 101, "stone");
        cluster.awaitLevel();
        assertThat(cluster.metric("d", "cluster.members")).isEqualTo(3);

        for (String node : NODES) {
            if (!node.equals(removed)) cluster.stop(node);
        }
        cluster.await(
                "the verdict",
                () -> cluster.run("cluster", "status").err().contains("no majority: 1 of its 3 members"));
        cluster.stop("d");
        assertThatThrownBy(() -> new TestStore(cluster.data("d"))).hasMessageContaining("cluster recover");
        TestServer.Run recovered = TestServer.Run.of("cluster", "recover", "--data", cluster.data("d"), "--yes");
        assertThat(recovered.out()).contains("Recovered node d", "are missing");
        try (TestStore single = new TestStore(cluster.data("d"))) {
            assertThat(single.chunk("w", ORIGIN)
                            .chunk()
                            .block(Cells.block(0, 101, 0))
                            .name())
                    .endsWith("stone");
            single.set("w", 0, 102, 0, "dirt");
        }
    }

    @Test
    void aTornLastEntryIsDroppedAndADamagedLogOrAMissingWorldIsReplaced() throws IOException {
        String node = cluster.followers().getFirst();
        for (String harm : List.of("torn", "damaged", "missing")) {
            cluster.save("w", Map.of(ORIGIN, ballast(harm, 10_000, 1)));
            cluster.awaitLevel();
            cluster.stop(node);
            String member = Files.readString(cluster.data(node).resolve("cluster/node.json"));
            Path segment;
            try (Stream<Path> files = Files.walk(cluster.data(node).resolve("cluster"))) {
                segment = files.filter(file -> file.toString().contains("log_inprogress"))
                        .findAny()
                        .orElseThrow();
            }
            switch (harm) {
                case "torn" ->
                    Files.write(segment, Arrays.copyOf(new byte[] {100, 1, 2, 3}, 4096), StandardOpenOption.APPEND);
                case "damaged" -> overwrite(segment, 200, noise(16, 2));
                default ->
                    new Volume(new LocalDisk()).deleteTree(cluster.data(node).resolve("worlds/w"));
            }
            cluster.start(node);
            cluster.awaitLevel();

            assertThat(cluster.chunk(node, "w", ORIGIN).chunk().tags()).containsKey(harm);
            assertThat(cluster.metric(node, "cluster.copies")).isEqualTo(harm.equals("torn") ? 0 : 1);
            assertThat(Files.readString(cluster.data(node).resolve("cluster/node.json"))
                            .equals(member))
                    .as("still the same member")
                    .isEqualTo(!harm.equals("damaged"));
        }
    }

    private void damageWhileStopped(String node) throws IOException {
        cluster.stop(node);
        Path file = region(node, "w");
        byte[] bytes = Files.readAllBytes(file);
        Arrays.fill(bytes, 8192, bytes.length, (byte) 7);
        Files.delete(file);
        Files.write(file, bytes);
        cluster.start(node);
        cluster.awaitLevel();
    }

    private Path region(String node, String world) {
        return TestWorlds.regionFolder(cluster.data(node).resolve("worlds").resolve(world))
                .resolve("r.0.0.mca");
    }

    private static void overwrite(Path file, long offset, byte[] bytes) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.write(ByteBuffer.wrap(bytes), offset);
        }
    }

    private static ChunkEdit ballast(String tag, int bytes, long seed) {
        return ChunkEdit.builder()
                .tag(tag, null, Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(noise(bytes, seed))))
                .build();
    }

    private static byte[] noise(int bytes, long seed) {
        byte[] noise = new byte[bytes];
        new Random(seed).nextBytes(noise);
        return noise;
    }
}
