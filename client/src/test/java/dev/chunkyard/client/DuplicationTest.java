package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.client.internal.replica.Parallel;
import dev.chunkyard.testkit.Relay;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.event.instance.InstanceUnregisterEvent;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.LightingChunk;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import net.minestom.server.world.biome.Biome;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No item is doubled or lost by two shards, a kill, a lost claim or a rollback. */
@Timeout(120)
class DuplicationTest extends WithTwoChests {
    @Test
    void ofTwoShardsThatEmptyOneChestTheSecondIsRefused() {
        LiveInstance a = paused(), b = paused();
        a.setBlock(FULL, Chests.holding(0));
        b.setBlock(FULL, Chests.holding(0));

        a.save().join();

        assertThatThrownBy(b.save()::join).hasCauseInstanceOf(ConflictException.class);
    }

    @Test
    void aCounterEndsAtTheNumberOfSavesThatSucceeded() {
        AtomicInteger successes = new AtomicInteger();
        Parallel.run(Stream.generate(this::paused)
                .limit(8)
                .<Runnable>map(shard -> () -> {
                    for (int i = 0; i < 40; i++) {
                        inOneTick(shard, () -> Chests.add(shard, EMPTY, 1));
                        if (shard.save().handle((_, failure) -> failure).join() == null) successes.incrementAndGet();
                    }
                })
                .toList());

        assertThat(stored().getLast()).isPositive().isEqualTo(successes.get());
    }

    @Test
    void nothingOfATickIsStoredBeforeItsEndAlsoIfAnotherThreadSaves() {
        LiveInstance a = paused();
        List<List<Integer>> meanwhile = new ArrayList<>();
        List<CompletableFuture<Void>> saves = new ArrayList<>();

        inOneTick(a, () -> {
            a.setBlock(FULL, Chests.holding(0));
            saves.add(CompletableFuture.runAsync(() -> a.save().join(), Thread::startVirtualThread));
            saves.add(a.saveChunkToStorage(a.getChunkAt(FULL)));
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(300));
            meanwhile.add(stored());
            Chests.add(a, EMPTY, 64);
        });
        saves.forEach(CompletableFuture::join);

        assertThat(meanwhile).containsExactly(List.of(64, 0));
        assertThat(stored()).containsExactly(0, 64);
    }

    @ParameterizedTest
    @ValueSource(strings = {"dynamic", "lighting", "unloaded"})
    void aTicksEditsOfEveryKindGoInOneSaveAtItsEnd(String chunks) {
        LiveInstance a = network.shard("a").world("w").createInstance();
        network.pause(a, true);
        if (chunks.equals("lighting")) a.setChunkSupplier(LightingChunk::new);
        counts(network.ticking(a));
        Chunk tagged = a.loadChunk(-1, 0).join();
        a.loadChunk(0, -1).join();
        a.tick(0);
        double before = network.count("chunkyard.save");

        inOneTick(a, () -> {
            Chests.move(a, FULL, EMPTY, 10);
            tagged.setTag(Tag.Integer("n"), 1);
            a.setBiome(0, 0, -4, Biome.DESERT);
            a.setTag(Tag.Integer("n"), 2);
            if (chunks.equals("unloaded")) a.unloadChunk(0, 0);
        });

        await().until(() -> network.count("chunkyard.save") > before);
        InstanceContainer later = network.plain("w");
        assertThat(counts(later)).containsExactly(54, 10);
        assertThat(later.loadChunk(-1, 0).join().getTag(Tag.Integer("n"))).isEqualTo(1);
        later.loadChunk(0, -1).join();
        assertThat(later.getBiome(0, 0, -4).key()).isEqualTo(Biome.DESERT.key());
        assertThat(later.getTag(Tag.Integer("n"))).isEqualTo(2);
        assertThat(network.count("chunkyard.save")).isEqualTo(before + 1);
    }

    @Test
    void aTickThatWaitsForSomethingElseIsNotCutShort() {
        LiveInstance a = paused();
        List<List<Integer>> meanwhile = new ArrayList<>();

        inOneTick(a, () -> {
            var _ = a.atomically(() -> a.setBlock(2, 5, 1, Block.DIRT)).thenRun(() -> {});
            Chests.add(a, FULL, -64);
            meanwhile.add(CompletableFuture.supplyAsync(
                            this::stored, CompletableFuture.delayedExecutor(1500, TimeUnit.MILLISECONDS))
                    .join());
            Chests.add(a, EMPTY, 64);
        });

        assertThat(meanwhile).containsExactly(List.of(64, 0));
    }

    @Test
    void aListenerUnderTheInstancesMonitorMaySaveAndCloseAClaim() {
        RemoteWorld world = network.shard("a").world("w");
        Claim claim = world.claim(Duration.ZERO);
        LiveInstance a = paused(world);
        network.over(world.loader());
        List<List<Integer>> seen = new ArrayList<>();
        a.eventNode().addListener(InstanceUnregisterEvent.class, _ -> {
            Chests.move(a, FULL, EMPTY, 1);
            a.save().join();
            seen.add(stored());
            Chests.move(a, FULL, EMPTY, 1);
            claim.close();
            seen.add(stored());
        });

        MinecraftServer.getInstanceManager().unregisterInstance(a);

        assertThat(seen).containsExactly(List.of(63, 1), List.of(62, 2));
    }

    @Test
    void aPlainLoadThatStraddlesAClaimHoldsTheLastHoldersEdits() throws InterruptedException {
        RemoteWorld world = network.shard("a").world("w");
        InstanceContainer a = network.over(world.loader());
        CountDownLatch fetched = new CountDownLatch(1);
        CompletableFuture<Void> resume = holdLoadsOf(a, FULL, fetched);
        CompletableFuture<Chunk> load = a.loadChunk(FULL);
        fetched.await();
        InstanceContainer b = network.plain("w");
        Chests.add(b, FULL, -64);
        Network.save(b);

        try (Claim _ = world.claim(Duration.ZERO)) {
            resume.complete(null);
            load.join();
            assertThat(counts(a)).containsExactly(0, 0);
        }
    }

    @Test
    void aTickThatBlocksOnItsOwnSaveIsNotKeptWaiting() {
        LiveInstance a = paused();
        List<List<Integer>> seen = new ArrayList<>();

        inOneTick(a, () -> {
            for (Consumer<CompletableFuture<Void>> block : List.<Consumer<CompletableFuture<Void>>>of(
                    CompletableFuture::join,
                    save -> save.thenRun(() -> {}).join(),
                    save -> CompletableFuture.allOf(save).join())) {
                Chests.move(a, FULL, EMPTY, 1);
                block.accept(a.save());
                seen.add(stored());
            }
        });

        assertThat(seen).containsExactly(List.of(63, 1), List.of(62, 2), List.of(61, 3));
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true", "false,false"})
    void editsDieWithTheClaimThatTheyWereMadeUnder(boolean live, boolean closedWhileCutOff) throws IOException {
        try (Relay link = new Relay(network.server().port())) {
            Chunkyard yard = network.shardAt(
                    link.port(),
                    "a",
                    builder -> builder.patience(Duration.ofMillis(700)).lease(Duration.ofMinutes(5)));
            RemoteWorld world = yard.world("w");
            InstanceContainer a = live ? paused(world) : network.over(world.loader());
            counts(a);
            Claim claim = world.claim(Duration.ZERO);
            link.cut();
            // The first move is in flight, and the second still to be found when the claim is closed.
            if (live) inOneTick(a, () -> a.setBlock(2, 5, 1, Block.DIRT));
            Chests.move(a, FULL, EMPTY, 64);
            if (closedWhileCutOff) assertThatThrownBy(claim::close).isInstanceOf(UnavailableException.class);
            network.command("claims", "--revoke", Long.toString(claim.token()), "--yes");
            RemoteWorld theirs = network.shard("b").world("w");
            LiveInstance b = paused(theirs);
            try (Claim _ = theirs.claim(Duration.ZERO)) {
                b.setBlock(FULL, Chests.holding(0));
            }
            link.reconnect();

            await().ignoreException(UnavailableException.class)
                    .until(() -> yard.worlds("").count() == 1);
            claim.close();
            if (!closedWhileCutOff) assertThat(claim.isLost()).isTrue();
            ConflictException refused = catchThrowableOfType(ConflictException.class, () -> Network.save(a));

            assertThat(refused.conflicts()).extracting(Conflict::reason).containsOnly(Conflict.Reason.CLAIM_LOST);
            assertThat(List.of(stored(), counts(a))).containsOnly(List.of(0, 0));
            yard.close();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEditThatIsQueuedBehindASaveInFlightDoesNotOutliveARollback(boolean arrived) throws IOException {
        network.command("snapshot", "create", "w", "before");
        try (Relay link = new Relay(network.server().port())) {
            Chunkyard yard = network.shardAt(link.port(), "a", UnaryOperator.identity());
            RemoteWorld world = yard.world("w");
            LiveInstance a = paused(world);
            // The feed's first news has the tags fetched, and a save would wait behind that call.
            Network.awaitFeed(world);
            Network.save(a);
            if (arrived) link.deafen();
            else link.cut();
            inOneTick(a, () -> a.setBlock(2, 5, 1, Block.TNT));
            if (arrived)
                await().until(() -> Network.block(network.plain("w"), 2, 5, 1).equals(Block.TNT));
            inOneTick(a, () -> a.setBlock(3, 5, 1, Block.TNT));
            network.command("rollback", "w", "--to", "before", "--yes");
            link.cut();
            link.reconnect();
            network.pause(a, false);

            assertThatThrownBy(a.save()::join).hasCauseInstanceOf(ConflictException.class);
            await().until(() ->
                    a.getBlock(2, 5, 1).equals(Block.AIR) && a.getBlock(3, 5, 1).equals(Block.AIR));
            assertThat(Network.block(network.plain("w"), 3, 5, 1)).isEqualTo(Block.AIR);
            yard.close();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEditFromBeforeAClaimDoesNotOutliveARollbackButLaterOnesAreStored(boolean live) {
        network.command("snapshot", "create", "w", "before");
        RemoteWorld world = network.shard("a").world("w");
        InstanceContainer a = live ? paused(world) : network.over(world.loader());
        a.setBlock(3, 5, 1, Block.TNT);
        network.command("rollback", "w", "--to", "before", "--yes");

        try (Claim _ = world.claim(Duration.ZERO)) {
            a.setBlock(4, 5, 1, Block.BRICKS);
            assertThatThrownBy(() -> Network.save(a))
                    .isInstanceOf(ConflictException.class)
                    .hasMessageContaining("1 edit", "3,5,1");
        }

        for (Instance seen : List.of(a, network.plain("w")))
            assertThat(List.of(Network.block(seen, 3, 5, 1), Network.block(seen, 4, 5, 1)))
                    .containsExactly(Block.AIR, Block.BRICKS);
    }
}
