package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import org.junit.jupiter.api.Test;

/** What becomes of edits when their chunk or instance goes away. */
class LeavingTest extends OnAFlatWorld {
    @Test
    void aNewInstanceStartsFromTheEditsOfOneThatWasJustUnregistered() {
        RemoteWorld world = network.shard("a").world("w");
        editAndUnregister(world);
        LiveInstance next = world.createInstance();
        assertThat(block(next, 0, 5, 0).compare(Block.CHEST)).isTrue();
        MinecraftServer.getInstanceManager().unregisterInstance(next);
    }

    @Test
    void aRenameWaitsForTheEditsOfAnInstanceThatWasJustUnregistered() {
        Chunkyard yard = network.shard("a");
        editAndUnregister(yard.world("w"));
        yard.renameWorld("w", "renamed");
        assertThat(block(network.plain("renamed"), 0, 5, 0).compare(Block.CHEST))
                .isTrue();
    }

    @Test
    void anEditThatWasTakenBackIsNotStoredByASlowerSave() {
        InstanceContainer a = network.plain("w");
        CompletableFuture<Void> drafted = new CompletableFuture<>(), resume = new CompletableFuture<>();
        // With dirt in the palette already, taking it back restores the section bit for bit.
        a.setBlock(-2, 5, 0, Block.DIRT);
        Network.save(a);
        a.setBlock(-1, 5, 0, Block.DIRT);
        a.setBlock(0, 5, 0, whenSaved(() -> {
            drafted.complete(null);
            resume.join();
        }));
        CompletableFuture<Void> slow = a.saveChunksToStorage();
        drafted.join();
        a.setBlock(-1, 5, 0, Block.AIR);
        a.saveChunkToStorage(a.getChunk(-1, 0)).join();
        resume.complete(null);
        slow.join();
        assertThat(block(network.plain("w"), -1, 5, 0)).isEqualTo(Block.AIR);
    }

    @Test
    void aReservedTagDoesNotFailTheNextLoad() {
        LiveInstance a = network.live("w");
        network.pause(a, true);
        a.setBlock(0, 5, 0, Block.DIRT);
        a.getChunk(0, 0).setTag(Tag.Long("InhabitedTime"), 1L);
        a.unloadChunk(0, 0);
        assertThat(block(a, 0, 5, 0)).isEqualTo(Block.DIRT);
    }

    @Test
    void aLiveInstanceCannotBeRegisteredAgain() {
        LiveInstance a = network.live("w");
        MinecraftServer.getInstanceManager().unregisterInstance(a);
        assertThatThrownBy(() -> MinecraftServer.getInstanceManager().registerInstance(a))
                .hasMessageContaining("createInstance");
    }

    @Test
    void anotherInstanceCannotTakeChunksAwayFromALiveOne() {
        LiveInstance a = network.live("w");
        a.loadChunk(0, 0).join();
        assertThatThrownBy(() -> network.over(a.getChunkLoader())).hasMessageContaining("loader()");
        InstanceContainer other = network.over(ChunkLoader.noop());
        other.setChunkLoader(a.getChunkLoader());
        assertThatThrownBy(() -> other.loadChunk(0, 0).join()).hasMessageContaining("loader()");
        a.setBlock(0, 5, 0, Block.DIRT);
        a.save().join();
        assertThat(block(network.plain("w"), 0, 5, 0)).isEqualTo(Block.DIRT);
    }

    private static void editAndUnregister(RemoteWorld world) {
        LiveInstance instance = world.createInstance();
        instance.setBlock(0, 5, 0, whenSaved(() -> Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(500))));
        MinecraftServer.getInstanceManager().unregisterInstance(instance);
    }

    /** A chest that holds up the save that looks at it. */
    private static Block whenSaved(Runnable delay) {
        return Block.CHEST.withHandler(() -> {
            delay.run();
            return Key.key("test:slow");
        });
    }
}
