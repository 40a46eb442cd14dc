package dev.chunkyard.example.nemesis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Closer;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.testkit.ClusterProcesses;
import dev.chunkyard.testkit.PeerNetwork;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Harms three real nodes under four shards, and checks the shards' history and the nodes' files against a model. {@code
 * -Dchunkyard.nemesis=200} sets the rounds, and {@code -Dchunkyard.seed} their order.
 */
@EnabledOnOs(OS.LINUX)
class NemesisTest {
    private enum Fault {
        DEAFEN,
        CUT_OFF,
        FREEZE,
        KILL,
        WIPE,
        MUTE,
        ONE_LINK,
        RESTART,
        KILL_TWO,
        KILL_ALL,
        LONG_ABSENCE
    }

    private static final int ROUNDS = Integer.getInteger("chunkyard.nemesis", 5);
    private static final long SEED = Long.getLong("chunkyard.seed", 1);
    private static final int NODES = ClusterProcesses.COPIES, SHARDS = 4;
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    private final Random random = new Random(SEED);
    private final History history = new History();
    private final List<CountingShard> shards = new CopyOnWriteArrayList<>();
    private ClusterProcesses cluster;
    private PeerNetwork network;

    @Test
    void nothingIsLostDoubledStaleOrHeldTwiceAndTheNodesEndAlike() throws IOException {
        cluster = new ClusterProcesses(
                folder,
                NODES,
                List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"),
                "--journal-size",
                "1MiB",
                "--checkpoint-interval",
                "3s",
                "--history-size",
                "16MiB",
                "--disk-reserve",
                "0");
        try (Closer parts = Closer.create();
                ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor()) {
            parts.register(cluster);
            network = cluster.relayPeers();
            for (String world : List.of("counter", "plots"))
                Terrain.write(cluster.data(1).resolve("worlds").resolve(world), 1, Terrain::flat);
            cluster.startAll();
            MinecraftServer.init();
            // Minestom holds on to each unloaded chunk until its dispatcher has run.
            var dispatcher = MinecraftServer.process().dispatcher();
            dispatcher.start();
            Runnable tick = () -> {
                shards.forEach(CountingShard::tick);
                dispatcher.updateAndAwait(System.nanoTime());
            };
            var _ = ticker.scheduleWithFixedDelay(tick, 50, 50, TimeUnit.MILLISECONDS);
            parts.register(dispatcher::shutdown);
            for (int node = 0; node < NODES; node++)
                parts.register(new PinnedReader(cluster.address(node), history)::close);
            LateRetrier retrier = new LateRetrier(cluster.addresses(), history);
            parts.register(retrier::close);
            // Three of them know only one node.
            for (int i = 0; i < SHARDS; i++)
                shards.add(new CountingShard(i, i < NODES ? cluster.address(i) : cluster.addresses(), history, SEED));

            for (int round = 0; round < ROUNDS; round++) {
                awaitSteps(2);
                int leader = cluster.awaitWhole();
                // Each kind comes once, to the leader, before chance takes over.
                boolean first = round < Fault.values().length;
                Fault fault = Fault.values()[first ? round : random.nextInt(Fault.values().length)];
                int victim = first || random.nextInt(3) > 0 ? leader : (leader + 1 + random.nextInt(NODES - 1)) % NODES;
                System.out.printf(
                        "%tT round %d: %s, node %d, led by %d%n",
                        System.currentTimeMillis(), round, fault, victim, leader);
                harm(fault, victim);
            }
            cluster.awaitWhole();
            retrier.finish();
            check(shards.stream().map(CountingShard::finish).toList());
        } finally {
            // After a failure, closing waits for a cluster that is gone.
            shards.forEach(shard -> Thread.startVirtualThread(shard::close));
        }
    }

    private void harm(Fault fault, int victim) throws IOException {
        int second = (victim + 1) % NODES, third = (victim + 2) % NODES;
        switch (fault) {
            case KILL, WIPE, RESTART, LONG_ABSENCE -> {
                if (fault == Fault.WIPE) cluster.wipe(victim);
                else if (fault == Fault.RESTART) cluster.stop(victim);
                else cluster.kill(victim);
                awaitSteps(fault == Fault.LONG_ABSENCE ? 120 : 2);
                cluster.start(victim);
            }
            case KILL_TWO, KILL_ALL -> {
                List<Integer> victims =
                        fault == Fault.KILL_ALL ? List.of(victim, second, third) : List.of(victim, second);
                victims.forEach(cluster::kill);
                for (int node : victims) cluster.start(node);
            }
            case FREEZE -> {
                cluster.freeze(victim, true);
                awaitSteps(3);
                cluster.freeze(victim, false);
            }
            case CUT_OFF, MUTE, DEAFEN -> {
                for (int other : List.of(second, third)) {
                    if (fault != Fault.DEAFEN) network.stall(victim, other);
                    if (fault != Fault.MUTE) network.stall(other, victim);
                }
                awaitSteps(5);
            }
            case ONE_LINK -> {
                network.stall(victim, second);
                awaitSteps(10);
            }
        }
        LockSupport.parkNanos(random.nextLong(300_000_000));
        network.heal();
    }

    private void check(List<Integer> built) throws IOException {
        History.Value newest = history.writes.stream()
                .filter(History.Write::stored)
                .map(History.Write::to)
                .max(Comparator.comparingInt(History.Value::count))
                .orElseThrow();
        assertThat(history.faults(newest).stream().limit(10)).isEmpty();
        await(
                "the feed to bring " + newest,
                () -> shards.stream().allMatch(shard -> shard.followed().equals(newest)));
        shards.forEach(CountingShard::close);
        shards.clear();
        double applied = applied(cluster.awaitWhole());
        await("the nodes to be level", () -> IntStream.range(0, NODES).allMatch(node -> applied(node) >= applied));
        for (int node = 0; node < NODES; node++) cluster.stop(node);

        for (int node = 0; node < NODES; node++) {
            Path worlds = cluster.data(node).resolve("worlds");
            History.Value last =
                    PinnedReader.valueOf(PlainAnvil.read(TestWorlds.regionFolder(worlds.resolve("counter")))
                            .get(ORIGIN));
            assertThat(history.faults(last)).as("node " + node).isEmpty();
            ChunkData plots = PlainAnvil.finished(TestWorlds.regionFolder(worlds.resolve("plots")), true)
                    .get(ORIGIN)
                    .chunk();
            for (int shard = 0; shard < SHARDS; shard++) {
                for (int index = 0; index <= built.get(shard); index++) {
                    BlockVec at = CountingShard.cell(shard, index);
                    assertThat(plots.block(Cells.block(at.blockX(), at.blockY(), at.blockZ()))
                                    .isAir())
                            .as("block %d of shard %d on node %d is missing", index, shard, node)
                            .isEqualTo(index == built.get(shard));
                }
            }
            assertThat(contents(node)).as("node " + node).isEqualTo(contents(0));
        }
        System.out.printf(
                "%d rounds: %d counts, %d refused, %d reads, %d claims, %d worlds%n",
                ROUNDS,
                newest.count(),
                history.writes.size() - newest.count(),
                history.reads.size(),
                history.holds.size(),
                contents(0).size());
    }

    private double applied(int node) {
        return cluster.metrics(node)
                .lines()
                .filter(line -> line.startsWith("chunkyard_cluster_applied"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.indexOf(' '))))
                .sum();
    }

    /** Each world's notes, and a hash of each chunk without its light, which a node computes when it needs it. */
    private Map<String, List<Object>> contents(int node) throws IOException {
        Map<String, List<Object>> all = new TreeMap<>();
        try (Stream<Path> worlds = Files.list(cluster.data(node).resolve("worlds"))) {
            for (Path world : worlds.toList()) {
                List<Object> content = new ArrayList<>(List.of(Files.readString(world.resolve("chunkyard.json"))));
                for (Decoded.Finished chunk : PlainAnvil.finished(TestWorlds.regionFolder(world), true)
                        .values())
                    content.add(PlainAnvil.tree(ChunkEncoder.encode(chunk.chunk(), null))
                            .hashCode());
                all.put(world.getFileName().toString(), content);
            }
        }
        return all;
    }

    private void awaitSteps(int more) throws IOException {
        for (Map.Entry<CountingShard, Integer> from :
                shards.stream().map(shard -> Map.entry(shard, shard.steps())).toList())
            await("the shards to go on", () -> from.getKey().steps() >= from.getValue() + more);
    }

    private void await(String what, BooleanSupplier done) throws IOException {
        for (long start = System.nanoTime(); !done.getAsBoolean(); LockSupport.parkNanos(20_000_000)) {
            if (System.nanoTime() - start > Duration.ofMinutes(3).toNanos())
                throw new AssertionError("waited in vain for " + what + "\n" + cluster.logs());
        }
    }
}
