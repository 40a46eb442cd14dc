package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.testkit.Relay;
import dev.chunkyard.testkit.ServerProcess;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills a real server under four writing shards, {@code -Dchunkyard.kills=N} times. After each restart, and before the
 * shards can reach it, an auditor erases every marker that is stored. So a retry that applied again would show its
 * marker a second time.
 */
class KillTest {
    private static final int ROUNDS = Integer.getInteger("chunkyard.kills", 3);

    @TempDir
    Path folder;

    private final List<LedgerShard> shards = new CopyOnWriteArrayList<>();
    private final Set<BlockVec> erased = new HashSet<>();
    private final List<Duration> waits = new ArrayList<>();
    private final List<Duration> starts = new ArrayList<>();
    private int storedButUnanswered;
    private ServerProcess server;

    @Test
    void nothingAnsweredIsLostNothingAppliesTwiceAndNoChunkIsGeneratedAgain() throws IOException {
        MinecraftServer.init();
        Terrain.write(folder.resolve("data/worlds/w"), 1, Terrain::flat);
        start();
        try (Relay link = new Relay(server.port());
                ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor()) {
            var _ = ticker.scheduleWithFixedDelay(
                    () -> shards.forEach(LedgerShard::tick), 20, 20, TimeUnit.MILLISECONDS);
            try {
                for (int i = 0; i < LedgerShard.SHARDS; i++) shards.add(new LedgerShard(i, link.port()));
                killAndRestart(link);
            } finally {
                ticker.shutdown();
                // Closing waits for unsaved edits, which would hide a failure for minutes.
                link.reconnect(server.port());
                shards.forEach(LedgerShard::close);
            }
        } finally {
            server.close();
        }
        System.out.printf(
                "%d kills, %d steps answered, %d stored but unanswered at a kill. A shard waited %s; the server took %s to start.%n",
                ROUNDS, erased.size(), storedButUnanswered, summary(waits), summary(starts));
    }

    private void killAndRestart(Relay link) throws IOException {
        Random random = new Random(1);
        awaitSteps();
        for (int round = 0; round < ROUNDS; round++) {
            shards.forEach(LedgerShard::takeLongestWait);
            LockSupport.parkNanos(random.nextLong(1_200_000_000));
            if (round % 2 == 1) {
                // The kill alone seldom falls between a sync and its answer.
                link.deafen();
                LockSupport.parkNanos(random.nextLong(300_000_000));
            }
            server.close();
            link.cut();
            start();
            audit();
            link.reconnect(server.port());
            awaitSteps();
            shards.forEach(shard -> waits.add(shard.takeLongestWait()));
        }
        shards.forEach(LedgerShard::finish);
        audit();
        assertThat(erased)
                .hasSize(shards.stream().mapToInt(LedgerShard::answered).sum());
        assertThat(shards).allMatch(shard -> shard.regenerated() == 0, "generated no chunk twice");
    }

    private void start() throws IOException {
        long start = System.nanoTime();
        server = new ServerProcess(
                folder.resolve("data"),
                0,
                folder.resolve("log"),
                List.of("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                "--checkpoint-interval",
                "1s");
        starts.add(Duration.ofNanos(System.nanoTime() - start));
    }

    private void awaitSteps() {
        List<Integer> before = shards.stream().map(LedgerShard::answered).toList();
        await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(20))
                .until(() -> IntStream.range(0, shards.size())
                        .allMatch(i -> shards.get(i).answered() > before.get(i) + 1));
    }

    private void audit() {
        try (Chunkyard yard = Chunkyard.connect("127.0.0.1:" + server.port())) {
            InstanceContainer world = MinecraftServer.getInstanceManager()
                    .createInstanceContainer(yard.world("w").loader());
            for (int x : List.of(LedgerShard.ENTRIES_X, LedgerShard.MARKERS_X))
                world.loadChunk(x >> 4, 0).join();
            for (int shard = 0; shard < shards.size(); shard++) {
                int answered = shards.get(shard).answered();
                for (int step = 0; step <= answered; step++) audit(world, shard, step, step < answered);
            }
            world.getChunkLoader().saveChunks(world.getChunks());
            MinecraftServer.getInstanceManager().unregisterInstance(world);
        }
    }

    private void audit(InstanceContainer world, int shard, int step, boolean answered) {
        String what = "step " + step + " of shard " + shard;
        BlockVec marker = LedgerShard.cell(LedgerShard.MARKERS_X, shard, step);
        if (!world.getBlock(marker).equals(Block.AIR)) {
            assertThat(erased.add(marker)).as(what + " applied once").isTrue();
            world.setBlock(marker, Block.AIR);
            if (!answered) storedButUnanswered++;
        }
        boolean entered = !world.getBlock(LedgerShard.cell(LedgerShard.ENTRIES_X, shard, step))
                .equals(Block.AIR);
        if (answered)
            assertThat(entered && erased.contains(marker))
                    .as(what + " is stored")
                    .isTrue();
        // A live instance may send the two halves of a step in different ticks.
        else if (!shards.get(shard).isLive())
            assertThat(entered).as(what + " is whole").isEqualTo(erased.contains(marker));
    }

    private static String summary(List<Duration> times) {
        List<Duration> sorted = times.stream().sorted().toList();
        return "%d ms in the median and %d ms at most"
                .formatted(
                        sorted.get(sorted.size() / 2).toMillis(),
                        sorted.getLast().toMillis());
    }
}
