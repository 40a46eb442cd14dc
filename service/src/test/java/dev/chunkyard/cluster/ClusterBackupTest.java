package dev.chunkyard.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.backup.store.TestS3;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterBackupTest {
    @TempDir
    Path folder;

    private final String url = TestS3.newUrl();

    @Test
    void aClusterComesFromAServersBackupIsBackedUpOnceAcrossLeadersAndComesBackAsAServer() throws IOException {
        String single = Files.createDirectory(folder.resolve("single-backup")).toString();
        Path world = Terrain.write(folder.resolve("single/worlds/w"), 1, Terrain::flat);
        byte[] large = new byte[2 << 20];
        new Random(1).nextBytes(large);
        Files.write(world.resolve("large.bin"), large);
        try (TestServer server = new TestServer(folder.resolve("single"), "backup.to", single)) {
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> server.server
                                    .registry()
                                    .get("chunkyard.backup.bases")
                                    .counter()
                                    .count()
                            > 0);
        }

        try (TestCluster cluster = new TestCluster(folder)) {
            restore("--from", single, "--data", cluster.data("b"));
            cluster.startAll("backup.to", url, "backup.endpoint", TestS3.ENDPOINT);
            String first = cluster.leader();
            cluster.await("a base", () -> cluster.metric(first, "backup.bases") > 0);
            cluster.place("w", 100, "gold_block");
            cluster.ok("import", Terrain.write(folder.resolve("source"), 0, Terrain::flat), "--name", "imported");
            for (String follower : cluster.followers())
                assertThat(cluster.metric(follower, "backup.requests")).isZero();
            cluster.place("w", 101, "stone");
            cluster.stop(first);

            cluster.place("w", 102, "dirt");
            String second = cluster.leader();
            cluster.await("the new leader's base", () -> cluster.metric(second, "backup.bases") > 0);
            cluster.place("w", 103, "glass");
            long placed = System.currentTimeMillis();
            cluster.await(
                    "the backup",
                    () -> System.currentTimeMillis() - 1000 * cluster.metric(second, "backup.lag") > placed + 100);
            assertThat(cluster.metric(second, "backup.uploaded.bytes")).isLessThan(large.length / 4.0);
        }

        Run list = Run.of("backup", "list", "--from", url, "--backup-endpoint", TestS3.ENDPOINT);
        assertThat(list.out()).as("one line, without a gap").hasLineCount(2).endsWith("restorable");
        restore("--from", url, "--backup-endpoint", TestS3.ENDPOINT, "--data", folder.resolve("alone"));
        assertThat(folder.resolve("alone/worlds/w/large.bin")).hasBinaryContent(large);
        try (TestStore alone = new TestStore(folder.resolve("alone"))) {
            ChunkData chunk = alone.chunk("w", new ChunkPos(0, 0)).chunk();
            assertThat(IntStream.rangeClosed(100, 103)
                            .mapToObj(y ->
                                    chunk.block(Cells.block(0, y, 0)).name().replace("minecraft:", "")))
                    .containsExactly("gold_block", "stone", "dirt", "glass");
            assertThat(alone.load("imported", new ChunkPos(0, 0))).isInstanceOf(Loaded.Found.class);
        }
    }

    private static void restore(Object... args) {
        Run run = Run.of(Stream.concat(Stream.of("restore"), Stream.of(args)).toArray());
        assertThat(run.exit()).as(run.toString()).isZero();
    }
}
