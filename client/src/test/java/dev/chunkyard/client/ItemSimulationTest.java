package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.cli.Main;
import dev.chunkyard.testkit.Relay;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Shards move diamonds between chests while links break, shards die, claims are revoked and the world is rolled back. The
 * seed picks the steps; the threads' timing is their own. {@code -Dchunkyard.seed} and {@code -Dchunkyard.steps} vary it.
 */
@Timeout(600)
class ItemSimulationTest extends OnAFlatWorld {
    private static final List<BlockVec> CHESTS = IntStream.range(0, 8)
            .mapToObj(i -> new BlockVec(i % 3 * 16 - 15, i, i / 3 % 2 * 16))
            .toList();
    private static final int EACH = 100;

    private final Random random = new Random(Long.getLong("chunkyard.seed", 1));
    private final AtomicInteger trades = new AtomicInteger();
    private int movesUnderClaims;

    private final class SimulatedShard {
        final Relay link = new Relay(network.server().port());
        final Chunkyard yard = Chunkyard.builder("127.0.0.1:" + link.port())
                .patience(Duration.ofSeconds(1))
                .lease(Duration.ofMinutes(5))
                .connect();
        final RemoteWorld world = yard.world("w");
        final LiveInstance instance = world.createInstance();
        CompletableFuture<Claim> claim;

        SimulatedShard() throws IOException {
            total(instance);
        }

        Claim held() {
            return claim != null && claim.state() == Future.State.SUCCESS ? claim.resultNow() : null;
        }

        void play() {
            for (int i = random.nextInt(4); i > 0; i--) {
                BlockVec from = pick(CHESTS), to = pick(CHESTS);
                if (from.equals(to) || instance.getChunkAt(from) == null || instance.getChunkAt(to) == null) continue;
                int amount = 1 + random.nextInt(9);
                if (held() != null && random.nextInt(4) > 0) {
                    Chests.move(instance, from, to, amount);
                    movesUnderClaims++;
                } else {
                    var _ = instance.atomically(() -> {
                                instance.setBlock(from, Chests.holding(Chests.count(instance, from) - amount));
                                Chests.add(instance, to, amount);
                            })
                            .thenRun(trades::incrementAndGet);
                }
            }
            if (random.nextInt(30) > 0) return;
            BlockVec chest = pick(CHESTS);
            if (instance.getChunkAt(chest) instanceof Chunk chunk) instance.unloadChunk(chunk);
            CHESTS.forEach(at -> {
                var _ = instance.loadChunk(at);
            });
        }

        void claimOrLetGo() {
            if (held() instanceof Claim held) {
                var _ = CompletableFuture.runAsync(held::close, Thread::startVirtualThread);
                claim = null;
            } else if (claim == null || claim.isDone()) {
                claim = CompletableFuture.supplyAsync(() -> world.claim(Duration.ZERO), Thread::startVirtualThread);
            }
        }

        /** Nothing of it reaches the server again. */
        CompletableFuture<Void> kill() throws IOException {
            link.close();
            MinecraftServer.getInstanceManager().unregisterInstance(instance);
            return CompletableFuture.runAsync(yard::close, Thread::startVirtualThread)
                    .exceptionally(_ -> null);
        }
    }

    @Test
    void theNumberOfItemsNeverChanges() throws IOException {
        InstanceContainer builder = network.plain("w");
        CHESTS.forEach(at -> builder.setBlock(at, Chests.holding(EACH)));
        Network.save(builder);
        Chunkyard auditor = network.shard("auditor");
        List<String> snapshots = new ArrayList<>(List.of("start"));
        network.command("snapshot", "create", "w", "start");
        List<SimulatedShard> shards =
                new ArrayList<>(List.of(new SimulatedShard(), new SimulatedShard(), new SimulatedShard()));
        List<CompletableFuture<?>> ending = new ArrayList<>();
        CompletableFuture<?> rollback = CompletableFuture.completedFuture(null);

        for (int step = 0; step < Integer.getInteger("chunkyard.steps", 1500); step++) {
            SimulatedShard shard = pick(shards);
            WithTwoChests.inOneTick(shard.instance, shard::play);
            LockSupport.parkNanos(random.nextInt(2_000_000));
            int dice = random.nextInt(1000);
            if (dice < 30) {
                shard.claimOrLetGo();
            } else if (dice < 36) {
                shard.link.cut();
            } else if (dice < 40) {
                shard.link.deafen();
            } else if (dice < 100) {
                shard.link.mend();
            } else if (dice < 108) {
                revokeClaims();
            } else if (dice < 112) {
                ending.add(shard.kill());
                shards.set(shards.indexOf(shard), new SimulatedShard());
                revokeClaims();
            } else if (dice < 120 && rollback.isDone()) {
                String to = pick(snapshots);
                rollback = CompletableFuture.runAsync(
                        () -> network.command("rollback", "w", "--to", to, "--yes"), Thread::startVirtualThread);
                ending.add(rollback);
            } else if (dice < 140 && rollback.isDone()) {
                // A snapshot is the world at one moment.
                snapshots.add("at-" + step);
                network.command("snapshot", "create", "w", snapshots.getLast());
                network.command("snapshot", "restore", "w", snapshots.getLast(), "--name", snapshots.getLast());
                assertThat(total(network.over(auditor.world(snapshots.getLast()).loader())))
                        .as("step %d", step)
                        .isEqualTo(EACH * CHESTS.size());
            }
        }

        ending.forEach(CompletableFuture::join);
        shards.forEach(shard -> shard.link.mend());
        await().atMost(Duration.ofSeconds(60))
                .pollInSameThread()
                .ignoreExceptions()
                .untilAsserted(() -> {
                    shards.forEach(shard -> {
                        shard.instance.tick(0);
                        shard.instance.save().join();
                    });
                    InstanceContainer stored = network.over(auditor.world("w").loader());
                    assertThat(total(stored)).isEqualTo(EACH * CHESTS.size());
                    for (SimulatedShard shard : shards)
                        assertThat(counts(shard.instance)).isEqualTo(counts(stored));
                });
        for (SimulatedShard shard : shards) shard.kill().join();
        assertThat(List.of(trades.get(), movesUnderClaims)).allMatch(count -> count > 0);
    }

    private void revokeClaims() {
        // The command fails if the claim has ended meanwhile, which is as good.
        PrintWriter quiet = new PrintWriter(Writer.nullWriter());
        network.command("claims").lines().skip(1).forEach(row -> {
            var _ = Main.run(
                    quiet,
                    quiet,
                    "claims",
                    "--revoke",
                    row.strip().split(" ", 2)[0],
                    "--yes",
                    "--server",
                    network.server().address());
        });
    }

    private <T> T pick(List<T> from) {
        return from.get(random.nextInt(from.size()));
    }

    private static List<Integer> counts(Instance instance) {
        return CHESTS.stream().map(at -> Chests.count(instance, at)).toList();
    }

    @CanIgnoreReturnValue
    private static int total(Instance instance) {
        return counts(instance).stream().mapToInt(Integer::intValue).sum();
    }
}
