package dev.chunkyard.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.command.Command;
import dev.chunkyard.command.NamePlace;
import dev.chunkyard.command.PlaceName;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.AcquireRequest;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.ClaimServiceGrpc;
import dev.chunkyard.v1.ClaimTokens;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.ImportWorldRequest;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.SaveRequest;
import dev.chunkyard.v1.TransferServiceGrpc;
import dev.chunkyard.v1.WorldName;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a single server does, across the two groups that a split has left on three nodes. */
class GroupsTest {
    private static final int HALF = Slots.COUNT / 2;
    private static final List<String> NODES = List.of("a", "b", "c");

    @TempDir
    Path folder;

    private TestCluster cluster;

    @BeforeEach
    void startWithAWorldInEachHalf() throws IOException {
        cluster = new TestCluster(folder);
        for (String world : List.of(low("w"), high("w")))
            Terrain.write(cluster.data("a").resolve("worlds").resolve(world), 0, Terrain::flat);
        cluster.startAll();
    }

    @AfterEach
    void stop() throws IOException {
        cluster.close();
    }

    @Test
    void aSplitKeepsSavesAnswersClaimsSnapshotsAndHistoryThroughARestart() throws IOException {
        String low = low("w"), high = high("w"), gone = high("gone");
        cluster.ok("create", gone);
        for (String world : List.of(low, high, gone)) cluster.ok("snapshot", "create", world, "before");
        cluster.ok("delete", gone, "--yes");
        cluster.place(low, 100, "dirt");
        cluster.place(high, 100, "stone");
        var claims = ClaimServiceGrpc.newBlockingStub(cluster.channel());
        long token = claims.acquire(claimOn(high, 1)).getGranted().getToken();

        cluster.split(HALF);

        assertThat(claims.renew(ClaimTokens.newBuilder()
                                .addTokens(token)
                                .addWorlds(high)
                                .build())
                        .getTokensList())
                .isEmpty();
        assertThatThrownBy(() -> claims.renew(ClaimTokens.newBuilder()
                        .addTokens(token)
                        .addWorlds(low)
                        .addWorlds(high)
                        .build()))
                .hasMessageContaining("UNAVAILABLE");
        assertThat(claims.acquire(claimOn(low, 2)).getGranted().getToken()).isGreaterThan(token);
        assertThat(cluster.ok("claims")).contains(low, high);
        cluster.ok("claims", "--revoke", token, "--yes");
        assertThat(claims.acquire(claimOn(high, 3)).getGranted().getToken())
                .as("a token of the new group's own")
                .isGreaterThan(1L << 40);
        for (String node : NODES) cluster.stop(node);
        for (String node : NODES) cluster.start(node, "snapshots.interval", "1h", "snapshots.worlds", "none-*");
        cluster.awaitSpread(2);

        assertThat(List.of(cluster.load(low, 100, false), cluster.load(high, 100, false)))
                .containsExactly("dirt", "stone");
        assertThat(cluster.ok("list").lines()).containsExactlyElementsOf(new TreeSet<>(List.of(low, high)));
        assertThat(cluster.ok("snapshot", "list")).contains(low, high, gone);
        assertThat(cluster.ok("history", high)).contains("stone").doesNotContain("dirt");
        assertThat(cluster.ok("verify")).contains("Regions read: 2.");
        for (String node : NODES) {
            assertThat(cluster.data(node).resolve("worlds/" + high)).doesNotExist();
            assertThat(cluster.data(node).resolve("groups/" + HALF + "/worlds/" + high))
                    .isDirectory();
            assertThat(cluster.metric(node, "cluster.copies") + cluster.metric(node, "cluster.failures"))
                    .isZero();
        }
        assertThat(cluster.metric("a", "snapshot.last.success.timestamp.seconds"))
                .as("a group need not have a scheduled world")
                .isPositive();

        cluster.ok("cluster", "remove", "c", "--yes");
        assertThat(cluster.data("c").resolve("worlds/" + low))
                .as("while only two others have it")
                .isDirectory();
        cluster.ok("cluster", "add", cluster.peer("c"));
        assertThat(cluster.awaitSpread(2).getGroupsList()).allMatch(group -> group.getMembersCount() == 3);
    }

    @Test
    void aGroupIsNotSplitUnderAnImport() throws Exception {
        Path staging = cluster.data(cluster.leader()).resolve("staging");
        cluster.ok("list");
        var upload = TransferServiceGrpc.newBlockingV2Stub(cluster.channel()).importWorld();
        var _ = upload.write(ImportWorldRequest.newBuilder()
                .setStart(ImportWorldRequest.Start.newBuilder().setName("new"))
                .build());
        cluster.await(
                "the import to begin", () -> !new LocalDisk().list(staging).isEmpty());

        assertThatThrownBy(() -> cluster.split(HALF)).hasMessageContaining("waits for a command to end");
        upload.cancel("enough", null);
        cluster.await("the import to end", () -> new LocalDisk().list(staging).isEmpty());
        cluster.split(HALF);
    }

    @Test
    void clonesRenamesReplacementsAndImportsCrossGroups() throws IOException {
        String template = low("w"), first = high("first"), second = high("second"), renamed = low("renamed");
        cluster.split(HALF);
        cluster.place(template, 100, "stone");
        for (String clone : List.of(first, second)) cluster.ok("create", clone, "--template", template);
        assertThat(seeds()).isEqualTo(1);
        assertThat(cluster.run("create", high("third"), "--template", low("missing"))
                        .err())
                .contains("there is no world");
        cluster.awaitSpread(2);
        for (String node : NODES) {
            cluster.await("the clone", () -> Files.exists(region(node, second)));
            assertThat(Files.isSameFile(region(node, first), region(node, second)))
                    .isTrue();
        }
        assertThat(cluster.ok("snapshot", "list")).doesNotContain("seed");

        cluster.place(template, 101, "dirt");
        cluster.ok("snapshot", "create", template, "later");
        cluster.ok("snapshot", "restore", template, "later", "--name", second, "--replace", "--yes");
        assertThat(List.of(cluster.load(first, 101, false), cluster.load(second, 101, false)))
                .containsExactly("air", "dirt");

        // The name has had a world, whose snapshot stays in its group.
        cluster.ok("create", renamed, "--template", template);
        assertThat(cluster.run("rename", first, renamed).err()).contains("already");
        cluster.ok("snapshot", "create", renamed, "old");
        cluster.ok("delete", renamed, "--yes");
        cluster.ok("rename", first, renamed);
        cluster.place(renamed, 102, "gold_block");
        assertThat(cluster.load(renamed, 101, false)).isEqualTo("air");
        assertThat(cluster.ok("list").lines())
                .containsExactlyElementsOf(new TreeSet<>(List.of(template, high("w"), second, renamed)));
        assertThat(cluster.ok("list", "--limit", 1, "--after", renamed).lines()).containsExactly(second);
        String former = cluster.ok("snapshot", "list")
                .lines()
                .filter(line -> line.startsWith("deleted."))
                .findAny()
                .orElseThrow()
                .split(" ", 2)[0];
        cluster.ok("snapshot", "restore", former, "old", "--name", first);
        assertThat(cluster.load(first, 101, false)).isEqualTo("dirt");

        cluster.ok("import", Terrain.write(folder.resolve("source"), 0, Terrain::flat), "--name", renamed, "--replace");
        assertThat(cluster.load(renamed, 102, false)).isEqualTo("air");
        cluster.ok("delete", renamed, "--yes");
        cluster.ok("rename", template, renamed);
        assertThat(cluster.load(renamed, 101, false)).isEqualTo("dirt");
    }

    @Test
    void aNameThatOneGroupGaveAndNoneHasTakenIsFoundAndALargeCloneStaysByItsTemplate() throws IOException {
        String name = low("orphan"), template = high("w"), clone = low("clone");
        cluster.split(HALF);
        NamePlace given = NamePlace.newBuilder()
                .setName(name)
                .setSlot(HALF)
                .setGeneration(1)
                .build();
        cluster.server(cluster.leader())
                .group()
                .proposer()
                .commit(Command.newBuilder().setPlaceName(PlaceName.newBuilder().setPlace(given)));
        cluster.ok("create", name);
        cluster.await(
                "the world", () -> Files.isDirectory(cluster.data("a").resolve("groups/" + HALF + "/worlds/" + name)));

        for (String node : NODES) {
            try (var sparse = new RandomAccessFile(
                    region(node, template).resolveSibling("large.bin").toFile(), "rw")) {
                sparse.setLength(300L << 20);
            }
        }
        cluster.ok("create", clone, "--template", template);
        cluster.await("the clone", () -> Files.exists(region("a", clone)));
        assertThat(Files.isSameFile(region("a", clone), region("a", template))).isTrue();
        assertThat(seeds()).isZero();
    }

    @Test
    void aFollowerReadsNothingOlderThanAnAnsweredSaveAndNothingWithoutALeader() throws IOException {
        String world = low("w"),
                leader = cluster.leader(),
                follower = cluster.followers().getFirst();
        ManagedChannel direct = Grpc.newChannelBuilder(cluster.address(follower), InsecureChannelCredentials.create())
                .build();
        Metadata anyCopy = new Metadata();
        anyCopy.put(Slots.ANY_COPY, "1");
        var chunks = ChunkServiceGrpc.newBlockingStub(direct)
                .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(anyCopy));
        LoadRequest load =
                LoadRequest.newBuilder().setDimension(dimension(world)).build();
        CompletableFuture<Boolean> released = new CompletableFuture<>();
        try {
            cluster.server(follower).group().machine().listen((_, _) -> released.join());
            cluster.place(world, 100, "stone");
            assertThatThrownBy(() -> chunks.load(load)).hasMessageContaining("UNAVAILABLE");
            assertThat(cluster.load(world, 100, true)).isEqualTo("stone");
            released.complete(true);
            cluster.awaitLevel();
            assertThat(TestCluster.block(chunks.load(load).getChunk().getBytes(), 100))
                    .isEqualTo("stone");
            assertThatThrownBy(() -> chunks.save(SaveRequest.newBuilder()
                            .setDimension(dimension(world))
                            .build()))
                    .hasMessageContaining("does not lead");

            for (String node : NODES) {
                if (!node.equals(follower)) cluster.stop(node);
            }
            assertThatThrownBy(() -> chunks.load(load)).as("without " + leader).hasMessageContaining("UNAVAILABLE");
        } finally {
            released.complete(true);
            direct.shutdownNow();
        }
    }

    private double seeds() {
        return NODES.stream()
                .mapToDouble(node -> cluster.metric(node, "cluster.seeds"))
                .sum();
    }

    private Path region(String node, String world) {
        return cluster.data(node).resolve("groups/" + HALF + "/worlds/" + world + "/region/r.0.0.mca");
    }

    private static AcquireRequest claimOn(String world, long request) {
        return AcquireRequest.newBuilder()
                .setDimension(dimension(world))
                .setLeaseMillis(600_000)
                .setRequest(request)
                .build();
    }

    private static DimensionName dimension(String world) {
        return DimensionName.newBuilder()
                .setWorld(WorldName.newBuilder().setName(world))
                .build();
    }

    static String low(String stem) {
        return named(stem, true);
    }

    static String high(String stem) {
        return named(stem, false);
    }

    private static String named(String stem, boolean low) {
        return IntStream.range(0, 100)
                .mapToObj(number -> stem + number)
                .filter(name -> (Slots.of(name) < HALF) == low)
                .findFirst()
                .orElseThrow();
    }
}
