package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Entity;
import net.minestom.server.entity.EntityType;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.SharedInstance;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import org.junit.jupiter.api.Test;

/** Which chunks a live instance unloads by itself. */
class IdleChunkTest extends OnAFlatWorld {
    @Test
    void askingForAChunkCountsAsUse() {
        LiveInstance a = impatient();
        Chunk used = a.loadChunk(0, 0).join();
        outlastAnIdleChunk(a, () -> a.loadChunk(0, 0).join());
        assertThat(used.isLoaded()).isTrue();
    }

    @Test
    void anEditThatRaisesNoEventCountsAsUse() {
        LiveInstance a = impatient();
        Chunk used = a.loadChunk(0, 0).join();
        outlastAnIdleChunk(a, () -> {
            used.setTag(Tag.Long("time"), System.nanoTime());
            a.save().join();
        });
        assertThat(used.isLoaded()).isTrue();
    }

    @Test
    void anEntityOfASharedInstanceCountsAsUse() {
        LiveInstance a = impatient();
        SharedInstance shared = MinecraftServer.getInstanceManager().createSharedInstance(a);
        Entity cow = new Entity(EntityType.COW);
        cow.setInstance(shared, new Pos(1, 1, 1)).join();
        outlastAnIdleChunk(a, () -> {});
        assertThat(a.getChunk(0, 0)).isNotNull();
        cow.remove();
        MinecraftServer.getInstanceManager().unregisterInstance(shared);
    }

    @Test
    void aChunkThatCannotBeSavedStaysToBeMendedWhileOthersGo() {
        LiveInstance a = impatient();
        a.setBlock(1, 2, 3, Block.CHEST.withTag(Tag.String("text"), "x".repeat(70_000)));
        a.setBlock(1, 3, 3, Block.DIRT);
        outlastAnIdleChunk(a, () -> {});
        assertThat(a.getChunk(0, 0)).isNotNull();
        assertThatThrownBy(() -> a.save().join()).hasMessageContaining("block at 1,2,3");
        a.setBlock(1, 2, 3, Block.AIR);
        a.save().join();
        assertThat(block(network.plain("w"), 1, 3, 3)).isEqualTo(Block.DIRT);
    }

    @Test
    void reloadingAChunkAddsNothingToMinestomsTableOfViewers() {
        LiveInstance a = network.live("w");
        Object viewers = a.loadChunk(0, 0).join().getViewers();
        a.unloadChunk(0, 0);
        assertThat(a.loadChunk(0, 0).join().getViewers()).isSameAs(viewers);
    }

    private LiveInstance impatient() {
        return network.shard("a", settings -> settings.unloadIdleAfter(Duration.ofMillis(1500)))
                .world("w")
                .createInstance();
    }

    private void outlastAnIdleChunk(LiveInstance instance, Runnable use) {
        network.pause(network.ticking(instance), true);
        Chunk idle = instance.loadChunk(-1, -1).join();
        await().pollInSameThread().until(() -> {
            use.run();
            for (int tick = 0; tick < 30; tick++) instance.tick(0);
            return !idle.isLoaded();
        });
    }
}
