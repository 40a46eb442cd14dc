package dev.chunkyard.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class SuccessionTest {
    @TempDir
    Path folder;

    /** Raft sees nothing wrong with either. Needless elections do no harm here, so the timeout is the default one. */
    @Test
    @Timeout(180)
    void aLeaderWhoseDiskIsFullOrHangsMakesWay() throws IOException {
        CompletableFuture<Boolean> stuck = new CompletableFuture<>(), released = new CompletableFuture<>();
        try (TestCluster cluster = new TestCluster(folder)) {
            Terrain.write(cluster.data("a").resolve("worlds/w"), 0, Terrain::flat);
            cluster.startAll("cluster.election-timeout", "300ms");

            String full = cluster.leader();
            cluster.fillDisk(full);
            cluster.await("another leader", () -> !cluster.leader().equals(full));
            cluster.place("w", 100, "stone");
            cluster.await(
                    "the reason", () -> cluster.run("cluster", "status").out().contains("disk is full"));
            cluster.emptyDisk(full);

            cluster.server(cluster.leader()).group().machine().listen((_, _) -> {
                stuck.complete(true);
                released.join();
            });
            CompletableFuture<?> firstVictim = CompletableFuture.runAsync(
                    () -> {
                        while (!stuck.isDone() && !released.isDone()) {
                            var _ = cluster.run("create", "v");
                        }
                    },
                    Thread::startVirtualThread);
            try {
                cluster.await("it to hang", stuck::isDone);
                cluster.place("w", 101, "dirt");
            } finally {
                released.complete(true);
            }
            firstVictim.join();
            cluster.awaitLevel();
            assertThat(cluster.block(full, "w", 101)).isEqualTo("dirt");
        }
    }
}
