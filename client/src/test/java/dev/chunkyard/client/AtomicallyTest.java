package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.testkit.Relay;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class AtomicallyTest extends WithTwoChests {
    private static final Tag<Integer> TRADES = Tag.Integer("trades");

    @Test
    void aConflictInOneChunkUndoesAllOfItAndNothingElse() {
        LiveInstance a = paused(), b = paused();
        b.setBlock(FULL, Chests.holding(0));
        b.save().join();
        List<CompletableFuture<Void>> trades = new ArrayList<>();

        inOneTick(a, () -> {
            a.setBlock(2, 5, 1, Block.DIRT);
            trades.add(a.atomically(() -> {
                Chests.move(a, FULL, EMPTY, 64);
                a.setTag(TRADES, 1);
            }));
            trades.add(a.atomically(() -> Chests.add(a, EMPTY, -64)));
            trades.add(a.atomically(() -> a.setBlock(3, 5, 1, Block.SAND)));
        });

        assertThatThrownBy(trades.get(0)::join).hasCauseInstanceOf(ConflictException.class);
        assertThatThrownBy(trades.get(1)::join).hasCauseInstanceOf(ConflictException.class);
        trades.get(2).join();
        for (Instance seen : List.of(a, network.plain("w"))) {
            assertThat(counts(seen)).containsExactly(0, 0);
            assertThat(seen.getTag(TRADES)).isNull();
            assertThat(List.of(seen.getBlock(2, 5, 1), seen.getBlock(3, 5, 1))).containsExactly(Block.DIRT, Block.SAND);
        }
        a.save().join();
    }

    @Test
    void itsFutureIgnoresTheConflictsOfOtherEditsInTheSameChunk() {
        LiveInstance a = paused(), b = paused();
        b.setBlock(2, 5, 1, Block.SAND);
        b.save().join();
        a.setBlock(2, 5, 1, Block.DIRT);

        a.atomically(() -> Chests.move(a, FULL, EMPTY, 4)).join();

        assertThat(stored()).containsExactly(60, 4);
        assertThatThrownBy(a.save()::join).hasMessageContaining("2,5,1");
    }

    @Test
    void codeThatThrowsIsUndoneAtOnceAndCanBeTriedAgain() {
        LiveInstance a = paused();
        RuntimeException failure = new IllegalArgumentException("too poor");

        CompletableFuture<Void> trade = a.atomically(() -> {
            a.setBlock(FULL, Chests.holding(0));
            var _ = a.atomically(() -> a.setTag(TRADES, 1));
            throw failure;
        });

        assertThat(counts(a)).containsExactly(64, 0);
        assertThat(a.getTag(TRADES)).isNull();
        assertThatThrownBy(trade::join).hasCause(failure);
        a.atomically(() -> {
                    a.setBlock(FULL, Chests.holding(0));
                    a.setBlock(EMPTY, Chests.holding(64));
                })
                .join();
        assertThat(stored()).containsExactly(0, 64);
    }

    @Test
    void aBlockThatMinestomWouldSkipFailsTheWhole() {
        LiveInstance a = paused();
        var _ = network.shard("b").world("w").claim(EMPTY, EMPTY, Duration.ZERO);
        await().pollInSameThread().until(() -> {
            a.tick(0);
            return a.getChunkAt(EMPTY).isReadOnly();
        });

        Map.of(
                        EMPTY,
                        "claimed by another shard",
                        new BlockVec(-5, 5, -5),
                        "not loaded",
                        new BlockVec(1, 999, 1),
                        "outside")
                .forEach((to, cause) -> {
                    CompletableFuture<Void> trade = a.atomically(() -> {
                        a.setBlock(FULL, Chests.holding(0));
                        a.setBlock(to, Chests.holding(64));
                    });
                    assertThatThrownBy(trade::join).hasMessageContaining(cause);
                });

        a.save().join();
        assertThat(List.of(counts(a), stored())).containsOnly(List.of(64, 0));
        a.setBlock(EMPTY, Chests.holding(1));
        assertThatThrownBy(a.save()::join).hasMessageContaining("17,5,1", "claimed by another shard");
    }

    @Test
    void anEditOfAnotherInstanceFailsTheWhole() {
        LiveInstance a = paused(), other = paused();

        CompletableFuture<Void> trade = a.atomically(() -> {
            a.setBlock(FULL, Chests.holding(0));
            other.setBlock(EMPTY, Chests.holding(64));
        });

        assertThatThrownBy(trade::join).hasMessageContaining("another instance");
        assertThat(List.of(counts(a), counts(other))).containsOnly(List.of(64, 0));
    }

    @Test
    void aValuePastALimitFailsTheWhole() {
        LiveInstance a = paused();

        CompletableFuture<Void> trade = a.atomically(() -> {
            a.setBlock(FULL, Chests.holding(0));
            a.setBlock(EMPTY, Chests.holding(64).withTag(Tag.String("note"), "x".repeat(70_000)));
        });

        assertThatThrownBy(trade::join).hasMessageContaining("past a limit");
        assertThat(List.of(counts(a), stored())).containsOnly(List.of(64, 0));
    }

    @Test
    void itWaitsOutAnOutageThatOutlastsThePatience() throws IOException {
        LiveInstance a = paused(network.shard("a", builder -> builder.patience(Duration.ofMillis(500)))
                .world("w"));
        network.stopServer();

        CompletableFuture<Void> trade = a.atomically(() -> Chests.move(a, FULL, EMPTY, 4));
        assertThatThrownBy(a.save()::join).hasCauseInstanceOf(UnavailableException.class);
        assertThat(trade).isNotDone();
        network.startServer();

        trade.join();
        assertThat(stored()).containsExactly(60, 4);
    }

    @Test
    void aWorldThatGoesDuringAnOutageLeavesOnlyWhatWasSentInDoubt() throws IOException {
        try (Relay link = new Relay(network.server().port())) {
            SimpleMeterRegistry metrics = new SimpleMeterRegistry();
            RemoteWorld world = network.shardAt(link.port(), "a", builder -> builder.metrics(metrics))
                    .world("w");
            LiveInstance a = paused(world);
            Network.awaitFeed(world);
            link.cut();
            CompletableFuture<Void> sent = a.atomically(() -> Chests.move(a, FULL, EMPTY, 1));
            await().until(() -> metrics.get("chunkyard.client.oldest.unanswered.save.age")
                            .timeGauge()
                            .value()
                    > 0.1);
            CompletableFuture<Void> queued = a.atomically(() -> Chests.move(a, FULL, EMPTY, 1));
            network.shard("b").deleteWorld("w");
            link.reconnect();

            assertThatThrownBy(sent::join).hasCauseInstanceOf(UnavailableException.class);
            assertThatThrownBy(queued::join).hasCauseInstanceOf(RefusedException.class);
            assertThatThrownBy(network.shards().remove(network.shards().size() - 2)::close)
                    .isInstanceOf(RefusedException.class);
        }
    }

    @Test
    void itIsUndoneIfTheWorldIsGone() {
        Chunkyard yard = network.shard("a");
        LiveInstance a = paused(yard.world("w"));
        yard.deleteWorld("w");

        assertThatThrownBy(a.atomically(() -> Chests.move(a, FULL, EMPTY, 4))::join)
                .hasCauseInstanceOf(RefusedException.class);

        assertThat(counts(a)).containsExactly(64, 0);
    }
}
