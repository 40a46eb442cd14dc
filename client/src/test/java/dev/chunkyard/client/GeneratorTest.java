package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockHandler;
import org.junit.jupiter.api.Test;

/** Game code that runs inside a load: generators that fork or fail, and handlers that edit. */
class GeneratorTest extends OnAFlatWorld {
    @Test
    void aForkIntoAChunkThatIsGeneratedButNotYetPublishedIsKept() {
        int z = 10;
        for (InstanceContainer a : List.of(network.live("w"), network.plain("w"))) {
            int chunkZ = z++;
            a.setGenerator(unit -> {
                if (unit.absoluteStart().chunkX() == 21)
                    unit.fork(fork -> fork.setBlock(335, 5, chunkZ * 16, Block.OAK_LEAVES));
            });
            a.setChunkSupplier((instance, x, _) -> new DynamicChunk(instance, x, chunkZ) {
                @Override
                public void onGenerate() {
                    if (x == 20) a.loadChunk(21, chunkZ).join();
                }
            });
            assertThat(block(a, 335, 5, chunkZ * 16)).isEqualTo(Block.OAK_LEAVES);
            Network.save(a);
            assertThat(block(network.plain("w"), 335, 5, chunkZ * 16)).isEqualTo(Block.OAK_LEAVES);
        }
    }

    @Test
    void aHandlerThatEditsInOnPlaceDoesNotHangTheLoad() {
        BlockHandler door = new BlockHandler() {
            @Override
            public Key getKey() {
                return Key.key("test:door");
            }

            @Override
            public void onPlace(Placement placement) {
                placement.getInstance().setBlock(placement.getBlockPosition().add(0, 1, 0), Block.GLASS);
            }
        };
        MinecraftServer.getBlockManager().registerHandler(door.getKey(), () -> door);
        LiveInstance a = network.live("w"), b = network.live("w");
        a.setBlock(1, 5, 1, Block.STONE.withHandler(door));
        a.setBlock(1, 6, 1, Block.AIR);
        a.save().join();
        assertThat(b.loadChunk(0, 0)).succeedsWithin(Duration.ofSeconds(30));
        await().until(() -> b.getBlock(1, 6, 1).equals(Block.GLASS));
    }

    @Test
    void whatAFailedGeneratorLeftIsStoredOnlyOnceItIsEdited() {
        LiveInstance a = network.live("w"), b = network.live("w");
        a.setGenerator(unit -> {
            unit.modifier().fillHeight(0, 1, Block.SAND);
            throw new IllegalStateException("this test's generator fails");
        });
        b.setGenerator(unit -> unit.modifier().fillHeight(0, 1, Block.STONE));
        a.loadChunk(20, 0).join();
        a.setBlock(400, 1, 0, Block.DIRT);
        a.save().join();
        assertThat(List.of(block(b, 320, 0, 0), block(b, 400, 0, 0), block(b, 400, 1, 0)))
                .containsExactly(Block.STONE, Block.SAND, Block.DIRT);
        await().until(() -> a.getBlock(320, 0, 0).equals(Block.STONE));
    }
}
