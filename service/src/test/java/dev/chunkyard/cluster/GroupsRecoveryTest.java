package dev.chunkyard.cluster;

import static dev.chunkyard.cluster.GroupsTest.high;
import static dev.chunkyard.cluster.GroupsTest.low;
import static dev.chunkyard.history.Builders.player;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.group.Group;
import dev.chunkyard.history.Builders;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.transport.Slots;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How two groups on three nodes come back: from their backup, from one node's folder, and one group at a time. */
class GroupsRecoveryTest {
    private static final int HALF = Slots.COUNT / 2;
    private static final List<String> NODES = List.of("a", "b", "c");
    private static final String LOW = low("w"), HIGH = high("w");

    private static final Object[] QUICK = {"cluster.groups", 2, "cluster.election-timeout", "1s"};

    @TempDir
    Path folder;

    private TestCluster cluster;

    @BeforeEach
    void writeAWorldOfEachHalf() throws IOException {
        cluster = new TestCluster(folder);
        for (String world : List.of(LOW, HIGH))
            Terrain.write(cluster.data("a").resolve("worlds").resolve(world), 0, Terrain::flat);
    }

    @AfterEach
    void stop() throws IOException {
        cluster.close();
    }

    @Test
    void worldsSnapshotsAndHistoryOfAllGroupsComeBackAsOneServer() throws IOException, SQLException {
        Path store = Files.createDirectory(folder.resolve("store"));
        String clone = high("clone"), renamed = low("renamed");
        cluster.startAll("backup.to", store);
        awaitBackup(LOW);
        builders(HIGH).set(player("ann"), 0, 100, 0, "gold_block");
        builders(LOW).set(player("ann"), 0, 100, 0, "dirt");
        cluster.ok("snapshot", "create", HIGH, "before");

        cluster.split(HALF);
        awaitBackup(HIGH);
        builders(HIGH).set(player("bob"), 0, 101, 0, "sand");
        builders(LOW).set(player("eve"), 0, 101, 0, "tnt");
        builders(HIGH).set(player("eve"), 0, 102, 0, "glass");
        for (String name : List.of(clone, high("old"))) cluster.ok("create", name, "--template", LOW);
        cluster.ok("rename", high("old"), renamed);
        cluster.place(renamed, 102, "stone");
        assertThat(cluster.ok("history", "forget", "bob", "--yes")).contains("bob");
        cluster.ok("history", "forget", "ann", "--yes");
        assertThat(cluster.run("history", "forget", "nobody", "--yes").err()).contains("no player");
        List<String> low = List.of("eve 0,101,0 air>tnt", "(forgotten) 0,100,0 air>dirt");
        List<String> high =
                List.of("eve 0,102,0 air>glass", "(forgotten) 0,101,0 air>sand", "(forgotten) 0,100,0 air>gold_block");
        assertThat(builders(LOW).story()).isEqualTo(low);
        assertThat(builders(HIGH).story()).isEqualTo(high);
        builders(LOW).group().indexer().tidy();
        assertThat(worldsInHistory(cluster.data(leaderOf(LOW)))).isEqualTo(1);
        assertThat(worldsInHistory(cluster.data(leaderOf(HIGH)).resolve("groups/" + HALF)))
                .isEqualTo(2);

        String stopped = leaderOf(HIGH);
        cluster.stop(stopped);
        cluster.place(clone, 103, "stone");
        awaitBackup(LOW);
        awaitBackup(HIGH);
        for (String world : List.of(HIGH, clone, renamed))
            cluster.ok("restore", "--from", store, "--world", world, "--name", "back-" + world, "--scratch", folder);
        assertThat(List.of(
                        cluster.load("back-" + HIGH, 100, false),
                        cluster.load("back-" + clone, 101, false),
                        cluster.load("back-" + renamed, 102, false)))
                .containsExactly("gold_block", "tnt", "stone");
        String survivor = leaderOf(HIGH);
        String worlds = cluster.ok("list");
        awaitBackup(LOW);
        awaitBackup(HIGH);
        cluster.close();

        assertThat(new LocalDisk().list(store))
                .filteredOn(name -> !name.equals("probe"))
                .as("lines")
                .hasSize(2);
        assertThat(ok("backup", "list", "--from", store))
                .contains("\n" + HALF + " ", "All groups")
                .endsWith("restorable");
        assertThat(ok("backup", "verify", "--from", store)).contains("of group 0", "of group " + HALF);
        ok("restore", "--from", store, "--data", folder.resolve("restored"));
        ok("cluster", "recover", "--data", cluster.data(survivor), "--yes");
        for (Path data : List.of(folder.resolve("restored"), cluster.data(survivor))) {
            assertThat(new LocalDisk().list(data)).doesNotContain("groups", "cluster", "merging", "offspring");
            assertThat(new LocalDisk().list(data.resolve("snapshots")))
                    .as("no seed")
                    .hasSize(2);
            try (TestServer single = new TestServer(data)) {
                Group group = single.server.group();
                assertThat(single.run("list").out()).isEqualTo(worlds);
                assertThat(single.run("snapshot", "list", HIGH).out()).contains("before");
                assertThat(new Builders(group, clone).block(0, 103, 0)).isEqualTo("stone");
                assertThat(new Builders(group, LOW).story()).isEqualTo(low);
                Builders builders = new Builders(group, HIGH);
                assertThat(builders.story()).isEqualTo(high);
                assertThat(group.history().completeSince(builders.ref()))
                        .isLessThan(Files.getLastModifiedTime(store).toMillis());
                assertThat(single.run("rollback", HIGH, "--player", "eve", "--since", "1h", "--yes")
                                .exit())
                        .isZero();
                assertThat(builders.block(0, 102, 0)).isEqualTo("air");
            }
        }

        new Volume(new LocalDisk())
                .deleteTree(store.resolve(new LocalDisk()
                        .list(store).stream()
                                .filter(line -> line.endsWith("-" + HALF))
                                .findAny()
                                .orElseThrow()));
        assertThat(Run.of("backup", "verify", "--from", store))
                .returns(7, Run::exit)
                .extracting(Run::out)
                .asString()
                .contains("group " + HALF + " has no backup");
        new Volume(new LocalDisk()).deleteTree(cluster.data(stopped).resolve("groups"));
        assertThat(Run.of("cluster", "recover", "--data", cluster.data(stopped), "--yes")
                        .err())
                .contains("no copy of group " + HALF, "--group", "chunkyard restore");
        assertThat(cluster.data(stopped).resolve("cluster/0/raft")).isDirectory();
    }

    @Test
    void aRecoveredGroupWinsOverItsOldMembersAndGetsThemBackAsCopies() throws IOException {
        cluster.startAll(QUICK);
        cluster.awaitSpread(2);
        for (String world : List.of(LOW, HIGH)) cluster.place(world, 100, "stone");
        for (String world : List.of(LOW, HIGH))
            cluster.await("the save", () -> cluster.block("a", world, 100).equals("stone"));
        cluster.stop("a");
        for (String world : List.of(LOW, HIGH)) cluster.place(world, 101, "dirt");
        cluster.stop("b");

        assertThat(Run.of("cluster", "recover", "--data", cluster.data("a"), "--group", 0, "--group", 7, "--yes")
                        .err())
                .contains("no copy of group 7", "chunkyard restore");
        assertThat(ok("cluster", "recover", "--data", cluster.data("a"), "--group", 0, "--group", HALF, "--yes"))
                .contains("group " + HALF);
        cluster.start("a", QUICK);
        for (String world : List.of(LOW, HIGH)) cluster.place(world, 102, "glass");
        cluster.start("b", QUICK);

        cluster.awaitSpread(2);
        for (String node : NODES) {
            for (String world : List.of(LOW, HIGH)) {
                cluster.await(
                        "a copy",
                        () -> cluster.groupWith(node, world).isPresent()
                                && cluster.block(node, world, 102).equals("glass"));
                assertThat(List.of(cluster.block(node, world, 100), cluster.block(node, world, 101)))
                        .containsExactly("stone", "air");
            }
        }
        assertThat(cluster.metric("a", "cluster.members")).isEqualTo(3);
    }

    private Builders builders(String world) throws IOException {
        return new Builders(cluster.groupWith(leaderOf(world), world).orElseThrow(), world);
    }

    private String leaderOf(String world) throws IOException {
        AtomicReference<String> leader = new AtomicReference<>();
        cluster.await("a leader", () -> {
            NODES.stream()
                    .filter(node -> metric(node, world, "cluster.leader") == 1)
                    .forEach(leader::set);
            return leader.get() != null;
        });
        return leader.get();
    }

    /** Until all so far of a world's group can be restored. */
    private void awaitBackup(String world) throws IOException {
        String leader = leaderOf(world);
        cluster.await("its term", () -> metric(leader, world, "backup.lag") > 0);
        long now = System.currentTimeMillis();
        cluster.await(
                "the backup", () -> System.currentTimeMillis() - 1000 * metric(leader, world, "backup.lag") > now + 5);
    }

    private double metric(String node, String world, String name) {
        if (cluster.server(node) == null) return 0;
        return cluster.groupWith(node, world).stream()
                .flatMap(group -> cluster
                        .server(node)
                        .registry()
                        .find("chunkyard." + name)
                        .tag("group", Integer.toString(group.placement().firstSlot()))
                        .meters()
                        .stream())
                .mapToDouble(meter -> meter.measure().iterator().next().getValue())
                .sum();
    }

    private static int worldsInHistory(Path data) throws SQLException {
        try (var database = DriverManager.getConnection("jdbc:sqlite:" + data.resolve("journal/0/history.db"));
                var rows = database.createStatement()
                        .executeQuery(
                                "SELECT count(DISTINCT world) FROM changes LEFT JOIN actors ON actors.id = actor")) {
            return rows.getInt(1);
        }
    }

    private static String ok(Object... args) {
        Run run = Run.of(args);
        assertThat(run.exit()).as(run.toString()).isZero();
        return run.out();
    }
}
