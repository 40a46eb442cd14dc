package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.testkit.Relay;
import dev.chunkyard.testkit.Terrain;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class OutageTest {
    @TempDir
    Path data;

    private final SimpleMeterRegistry metrics = new SimpleMeterRegistry();
    private Network network;
    private Relay link;

    @BeforeEach
    void start() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
        network = new Network(data);
        link = new Relay(network.server().port());
    }

    @AfterEach
    void stop() throws IOException {
        try (Relay _ = link) {
            network.close();
        }
    }

    @Test
    void aSaveAndALoadWaitOutARestartAndNothingIsGenerated() throws IOException {
        InstanceContainer shard = network.over(behindLink(Duration.ofMinutes(1)).loader());
        AtomicInteger generated = new AtomicInteger();
        shard.setGenerator(_ -> generated.incrementAndGet());
        Network.block(shard, 0, 0, 0);
        network.stopServer();

        shard.setBlock(1, 1, 1, Block.GOLD_BLOCK);
        CompletableFuture<Void> save = saveInBackground(shard);
        CompletableFuture<Chunk> load = shard.loadChunk(1, 1);
        awaitRetries();
        assertThat(List.of(save, load)).noneMatch(Future::isDone);
        network.startServer();

        save.join();
        load.join();
        assertThat(shard.getBlock(16, -1, 16)).isEqualTo(Block.STONE);
        assertThat(generated).hasValue(0);
        assertThat(stored(1, 1, 1)).isEqualTo(Block.GOLD_BLOCK);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSaveWhoseAnswerIsLostAppliesOnceAndLeavesALaterEditStanding(boolean live) throws IOException {
        RemoteWorld world = behindLink(Duration.ofMinutes(1));
        InstanceContainer shard = live ? network.ticking(world.createInstance()) : network.over(world.loader());
        Network.block(shard, 0, 0, 0);
        if (live) Network.awaitFeed(world);
        link.deafen();
        shard.setBlock(1, 1, 1, Block.GOLD_BLOCK);
        CompletableFuture<Void> save = saveInBackground(shard);
        await().until(() -> stored(1, 1, 1).equals(Block.GOLD_BLOCK));
        link.cut();

        network.stopServer();
        network.startServer();
        InstanceContainer other = network.plain("w");
        Network.block(other, 0, 0, 0);
        other.setBlock(1, 1, 1, Block.AIR);
        Network.save(other);
        assertThat(save).isNotDone();
        link.reconnect(network.server().port());

        save.join();
        if (live) await().until(() -> shard.getBlock(1, 1, 1).equals(Block.AIR));
        saveInBackground(shard).join();
        assertThat(stored(1, 1, 1)).isEqualTo(Block.AIR);
    }

    @Test
    void aLiveInstanceSendsItsEditsAndHearsOfOthersOnceTheLinkIsBack() {
        LiveInstance shard = network.ticking(behindLink(Duration.ofMillis(300)).createInstance());
        InstanceContainer other = network.plain("w");
        List.of(shard, other).forEach(each -> Network.block(each, 0, 0, 0));
        link.cut();

        shard.setBlock(1, 1, 1, Block.GOLD_BLOCK);
        other.setBlock(2, 1, 1, Block.IRON_BLOCK);
        Network.save(other);
        assertThatThrownBy(shard.save()::join).hasCauseInstanceOf(UnavailableException.class);
        link.reconnect(network.server().port());

        await().atMost(Duration.ofSeconds(60))
                .until(() -> stored(1, 1, 1).equals(Block.GOLD_BLOCK)
                        && shard.getBlock(2, 1, 1).equals(Block.IRON_BLOCK));
    }

    @Test
    void whenPatienceEndsTheFailureIsLoudAndTheEditGoesWithTheNextSave() {
        InstanceContainer shard = network.over(behindLink(Duration.ofSeconds(2)).loader());
        Network.block(shard, 0, 0, 0);
        link.cut();

        shard.setBlock(1, 1, 1, Block.GOLD_BLOCK);
        CompletableFuture<Void> save = saveInBackground(shard);
        assertThatThrownBy(() -> shard.getChunkLoader().loadChunk(shard, 1, 1))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("load chunk 1,1", "gave up on 127.0.0.1:" + link.port());
        assertThatThrownBy(save::join)
                .cause()
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("save chunk 0,0");

        link.reconnect(network.server().port());
        await().atMost(Duration.ofSeconds(60))
                .ignoreException(UnavailableException.class)
                .untilAsserted(() -> Network.save(shard));
        assertThat(stored(1, 1, 1)).isEqualTo(Block.GOLD_BLOCK);
    }

    private RemoteWorld behindLink(Duration patience) {
        return network.shardAt(
                        link.port(),
                        "far",
                        builder -> builder.patience(patience).metrics(metrics))
                .world("w");
    }

    private void awaitRetries() {
        await().until(() -> metrics.get("chunkyard.client.retries").counter().count() >= 4);
    }

    private static CompletableFuture<Void> saveInBackground(InstanceContainer shard) {
        return shard instanceof LiveInstance live
                ? live.save()
                : CompletableFuture.runAsync(() -> Network.save(shard), Thread::startVirtualThread);
    }

    private Block stored(int x, int y, int z) {
        return Network.block(network.plain("w"), x, y, z);
    }
}
