package dev.chunkyard.example.nemesis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Closer;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.ClusterProcesses;
import dev.chunkyard.testkit.PeerNetwork;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.ClusterInfo;
import dev.chunkyard.v1.GroupInfo;
import dev.chunkyard.v1.NodeInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntToDoubleFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Harms real nodes under four shards, while groups split and move and worlds come and go. It checks the shards' history and
 * the nodes' files against a model. {@code -Dchunkyard.nemesis=200} sets the rounds, {@code -Dchunkyard.seed} their order,
 * and {@code -Dchunkyard.nodes=3} makes it a cluster of one group.
 */
@EnabledOnOs(OS.LINUX)
class NemesisTest {
    private enum Fault {
        WIPE,
        CUT_OFF,
        STOP_FIRST_GROUP,
        KILL,
        DEAFEN,
        FREEZE,
        MUTE,
        ONE_LINK,
        RESTART,
        KILL_TWO,
        KILL_ALL,
        LONG_ABSENCE
    }

    private static final int ROUNDS = Integer.getInteger("chunkyard.nemesis", 3);
    private static final long SEED = Long.getLong("chunkyard.seed", 1);
    private static final int NODES = Integer.getInteger("chunkyard.nodes", 5), SHARDS = 4;
    private static final boolean SPREAD = NODES > ClusterProcesses.COPIES;
    private static final int FIRST_GROUPS = SPREAD ? 4 : 1, MOST_GROUPS = SPREAD ? 9 : 1;

    private static final Duration PATIENCE = Duration.ofMinutes(3);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    private final Random random = new Random(SEED);
    private final History history = new History();
    private final List<CountingShard> shards = new CopyOnWriteArrayList<>();
    private final List<WorldKeeper> keepers = new ArrayList<>();
    private ClusterProcesses cluster;
    private PeerNetwork network;
    private Operator operator;

    /** What a node is started with. As it rises, groups split whenever such a node gets to plan. */
    private int groups = FIRST_GROUPS;

    /** The node that was told to leave, or -1. */
    private int removed = -1;

    @Test
    void nothingIsLostDoubledStaleOrHeldTwiceAndTheCopiesEndAlike() throws IOException {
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
                "--cluster-election-timeout",
                SPREAD ? "600ms" : "300ms",
                "--disk-reserve",
                "0");
        try (Closer parts = Closer.create();
                ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor()) {
            parts.register(cluster);
            network = cluster.relayPeers();
            for (String world : List.of("counter", "plots", WorldKeeper.TEMPLATE))
                Terrain.write(cluster.data(1).resolve("worlds").resolve(world), 1, Terrain::flat);
            for (int node = 0; node < NODES; node++) start(node);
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
            operator = new Operator(cluster);
            parts.register(operator::close);
            awaitSound();
            LateRetrier retrier = startClients(parts);

            for (int round = 0; round < ROUNDS; round++) play(round);
            if (removed >= 0) addAgain(false);
            if (groups > FIRST_GROUPS) harm(Fault.KILL_ALL, List.of(0));
            awaitSpread();
            retrier.finish();
            check();
        } finally {
            // After a failure, closing waits for a cluster that is gone.
            shards.forEach(shard -> Thread.startVirtualThread(shard::close));
        }
    }

    private LateRetrier startClients(Closer parts) {
        for (int node = 0; node < NODES; node++)
            parts.register(CopyReader.pinned(cluster.address(node), history)::close);
        parts.register(CopyReader.routed(cluster.addresses(), history)::close);
        for (int i = 0; i < 2; i++) {
            keepers.add(new WorldKeeper("keeper-" + i + "-", cluster.addresses(), SEED + i));
            parts.register(keepers.getLast()::close);
        }
        LateRetrier retrier = new LateRetrier(cluster.addresses(), history);
        parts.register(retrier::close);
        // Three of them know only one node.
        for (int i = 0; i < SHARDS; i++)
            shards.add(new CountingShard(i, i < 3 ? cluster.address(i) : cluster.addresses(), history, SEED));
        return retrier;
    }

    /** Each kind of fault comes once, to the leader of the number's group, before chance takes over. */
    private void play(int round) throws IOException {
        boolean first = round < Fault.values().length;
        Fault fault = Fault.values()[first ? round : random.nextInt(Fault.values().length)];
        groups = Math.min(FIRST_GROUPS + round / 5, MOST_GROUPS);
        awaitSteps(2);
        if (SPREAD && round % 3 == 1) {
            removed = members(groupOf("counter", awaitSound())).get(random.nextInt(ClusterProcesses.COPIES));
            operator.remove(removed);
        }
        if (SPREAD && round % 3 == 2) addAgain(round % 2 == 0);
        LockSupport.parkNanos(random.nextLong(300_000_000));

        ClusterInfo now = awaitSound();
        GroupInfo group = first || random.nextBoolean()
                ? groupOf("counter", now)
                : now.getGroups(random.nextInt(now.getGroupsCount()));
        List<Integer> targets = new ArrayList<>(members(group));
        Collections.shuffle(targets, random);
        if (first || random.nextInt(3) > 0)
            Collections.swap(targets, 0, Math.max(0, targets.indexOf(ClusterProcesses.number(group.getLeader()))));
        System.out.printf(
                "%tT round %d: %s, node %d, of %d groups. %s%n",
                System.currentTimeMillis(), round, fault, targets.getFirst(), now.getGroupsCount(), now.getSpreading());
        harm(fault == Fault.STOP_FIRST_GROUP && !SPREAD ? Fault.KILL_TWO : fault, targets);
    }

    private void addAgain(boolean wiped) throws IOException {
        String name = ClusterProcesses.name(removed);
        awaitCluster(
                "node " + removed + " to leave",
                now -> now.getNodesList().stream()
                        .noneMatch(node -> node.getMember() && node.getName().equals(name)));
        if (wiped) {
            cluster.wipe(removed);
            start(removed);
        }
        await("node " + removed + " to answer", () -> operator.add(removed));
        removed = -1;
    }

    /** {@code targets} are the members of one group, and the first is the victim. */
    private void harm(Fault fault, List<Integer> targets) throws IOException {
        int victim = targets.getFirst();
        switch (fault) {
            case KILL, WIPE, RESTART, LONG_ABSENCE -> {
                if (fault == Fault.WIPE) cluster.wipe(victim);
                else if (fault == Fault.RESTART) cluster.stop(victim);
                else cluster.kill(victim);
                awaitSteps(fault == Fault.LONG_ABSENCE ? 80 : 2);
                start(victim);
            }
            case KILL_TWO, KILL_ALL -> {
                Collection<Integer> victims = fault == Fault.KILL_ALL ? cluster.running() : targets.subList(0, 2);
                victims.forEach(cluster::kill);
                for (int node : victims) start(node);
            }
            case STOP_FIRST_GROUP -> playWithoutTheFirstGroup();
            case FREEZE -> {
                cluster.freeze(victim, true);
                awaitSteps(3);
                cluster.freeze(victim, false);
            }
            case CUT_OFF, MUTE, DEAFEN -> {
                for (int other : cluster.running()) {
                    if (fault != Fault.DEAFEN) network.stall(victim, other);
                    if (fault != Fault.MUTE) network.stall(other, victim);
                }
                awaitSteps(5);
            }
            case ONE_LINK -> {
                network.stall(victim, targets.get(1));
                awaitSteps(10);
            }
        }
        LockSupport.parkNanos(random.nextLong(300_000_000));
        network.heal();
    }

    /** Kills two of its members, of which another group has at most one. A new shard must then be able to play there. */
    private void playWithoutTheFirstGroup() throws IOException {
        ClusterInfo spread = awaitSpread();
        List<Integer> first = members(spread.getGroups(0));
        GroupInfo other = spread.getGroupsList().stream()
                .filter(group -> !members(group).containsAll(first))
                .findFirst()
                .orElseThrow();
        List<Integer> victims = first.stream()
                .sorted(Comparator.comparing(members(other)::contains))
                .limit(2)
                .toList();
        String world = Stream.generate(() -> "aside-" + random.nextInt(1 << 30))
                .filter(name -> groupOf(name, spread).equals(other))
                .findFirst()
                .orElseThrow();
        try (Chunkyard yard = Chunkyard.connect(cluster.addresses())) {
            var _ = yard.createWorld(world, WorldKeeper.TEMPLATE);
        }
        victims.forEach(cluster::kill);
        awaitCluster(
                "the first group to stop", now -> now.getGroups(0).getLeader().isEmpty());
        try (Chunkyard yard = Chunkyard.connect(cluster.addresses())) {
            InstanceContainer instance = MinecraftServer.getInstanceManager()
                    .createInstanceContainer(yard.world(world).loader());
            Chunk chunk = instance.loadChunk(0, 0).join();
            instance.setBlock(0, 100, 0, Block.GOLD_BLOCK);
            instance.getChunkLoader().saveChunk(chunk);
            instance.unloadChunk(chunk);
            instance.loadChunk(0, 0).join();
            assertThat(instance.getBlock(0, 100, 0)).isEqualTo(Block.GOLD_BLOCK);
            MinecraftServer.getInstanceManager().unregisterInstance(instance);
        }
        assertThat(operator.look().getGroups(0).getProblem()).contains("no majority");
        for (int node : victims) start(node);
    }

    private void check() throws IOException {
        List<Integer> built = shards.stream().map(CountingShard::finish).toList();
        Map<String, String> kept = new TreeMap<>();
        keepers.forEach(keeper -> kept.putAll(keeper.finish()));
        History.Value newest = history.writes.stream()
                .filter(History.Write::stored)
                .map(History.Write::to)
                .max(Comparator.comparingInt(History.Value::count))
                .orElseThrow();
        assertThat(history.faults(newest).stream().limit(10)).isEmpty();
        await(
                "the feed to bring " + newest,
                () -> shards.stream().allMatch(shard -> shard.followed().equals(newest)));
        await(
                "a follower to take a read",
                () -> cluster.running().stream()
                        .anyMatch(node -> cluster.metrics(node)
                                .matches("(?s).*\\nchunkyard_cluster_follower_reads_total [1-9].*")));
        shards.forEach(CountingShard::close);
        shards.clear();

        StoredWorlds stored = StoredWorlds.read(cluster, stopWhenLevel());
        assertThat(history.faults(stored.value("counter"))).isEmpty();
        for (String name : kept.keySet())
            assertThat(stored.content(name)).as(name).isEqualTo(kept.get(name));
        ChunkData plots = StoredWorlds.chunks(stored.regions().get("plots"))
                .get(new ChunkPos(0, 0))
                .chunk();
        for (int shard = 0; shard < SHARDS; shard++) {
            for (int index = 0; index <= built.get(shard); index++) {
                BlockVec at = CountingShard.cell(shard, index);
                assertThat(plots.block(Cells.block(at.blockX(), at.blockY(), at.blockZ()))
                                .isAir())
                        .as("block %d of shard %d is missing", index, shard)
                        .isEqualTo(index == built.get(shard));
            }
        }
        System.out.printf(
                "%tT %d rounds: %d counts, %d refused, %d reads, %d claims, %d worlds, %d steps on worlds, %d names in doubt%n",
                System.currentTimeMillis(),
                ROUNDS,
                newest.count(),
                history.writes.size() - newest.count(),
                history.reads.size(),
                history.holds.size(),
                stored.regions().size(),
                keepers.stream().mapToInt(WorldKeeper::steps).sum(),
                keepers.stream().mapToInt(WorldKeeper::doubted).sum());
    }

    /** Waits until each group's members have applied the same, and no other node has its worlds. */
    private List<GroupInfo> stopWhenLevel() throws IOException {
        List<GroupInfo> all = awaitSpread().getGroupsList();
        assertThat(all).hasSize(groups);
        for (GroupInfo group : all) {
            IntToDoubleFunction applied =
                    node -> cluster.byGroup(node, "applied_entry").getOrDefault(group.getFirstSlot(), 0.0);
            double latest = applied.applyAsDouble(ClusterProcesses.number(group.getLeader()));
            assertThat(latest).isPositive();
            await(
                    "group " + group.getFirstSlot() + " to be level, and on its members alone",
                    () -> cluster.running().stream()
                            .allMatch(node -> members(group).contains(node)
                                    ? applied.applyAsDouble(node) >= latest
                                    : !Files.exists(StoredWorlds.folder(cluster, ClusterProcesses.name(node), group))));
        }
        for (int node : cluster.running()) cluster.stop(node);
        return all;
    }

    private void start(int node) throws IOException {
        cluster.start(node, "--cluster-groups", Integer.toString(groups));
    }

    private static List<Integer> members(GroupInfo group) {
        return group.getMembersList().stream().map(ClusterProcesses::number).toList();
    }

    private static GroupInfo groupOf(String world, ClusterInfo cluster) {
        return cluster.getGroupsList().stream()
                .filter(group -> Slots.of(world) < group.getEndSlot())
                .findFirst()
                .orElseThrow();
    }

    /** Until the cluster can bear the next fault. Groups may be moving. */
    @CanIgnoreReturnValue
    private ClusterInfo awaitSound() throws IOException {
        return awaitCluster("the nodes to be ready", this::isSound);
    }

    @CanIgnoreReturnValue
    private ClusterInfo awaitSpread() throws IOException {
        return awaitCluster("the groups to be spread", now -> now.getSpreading().isEmpty() && isSound(now));
    }

    private boolean isSound(ClusterInfo now) {
        // A leaving node that does not answer is dropped before its copies are made anew.
        return now.getProblem().isEmpty()
                && now.getGroupsList().stream().allMatch(group -> group.getMembersCount() >= ClusterProcesses.COPIES)
                && now.getNodesList().stream().noneMatch(node -> node.getState() == NodeInfo.State.UNREACHABLE)
                && cluster.running().stream()
                        .allMatch(node -> cluster.isReady(node)
                                || (node == removed
                                        && now.getGroupsList().stream()
                                                .noneMatch(
                                                        group -> members(group).contains(node))));
    }

    @CanIgnoreReturnValue
    private ClusterInfo awaitCluster(String what, Predicate<ClusterInfo> done) throws IOException {
        AtomicReference<ClusterInfo> last = new AtomicReference<>();
        try {
            await(what, () -> done.test(last.updateAndGet(_ -> operator.look())));
        } catch (AssertionError e) {
            throw new AssertionError(String.valueOf(last.get()), e);
        }
        return last.get();
    }

    private void awaitSteps(int more) throws IOException {
        for (Map.Entry<CountingShard, Integer> from :
                shards.stream().map(shard -> Map.entry(shard, shard.steps())).toList())
            await("the shards to go on", () -> from.getKey().steps() >= from.getValue() + more);
    }

    private void await(String what, BooleanSupplier done) throws IOException {
        for (long start = System.nanoTime(); !done.getAsBoolean(); LockSupport.parkNanos(150_000_000)) {
            keepers.forEach(WorldKeeper::steps);
            if (System.nanoTime() - start > PATIENCE.toNanos()
                    || !cluster.running().stream()
                            .allMatch(node -> cluster.process(node).isAlive()))
                throw new AssertionError("waited in vain for " + what + "\n" + cluster.logs());
        }
    }
}
