package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import net.kyori.adventure.key.Key;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;
import net.minestom.server.world.DimensionType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A shard works on the world and the dimension that it meant, or is told that it cannot. */
@Timeout(120)
class WorldIdentityTest extends OnAFlatWorld {
    @Test
    void anUnknownDimensionIsAnErrorThatListsTheRealOnesUntilItIsCreated() {
        RemoteWorld world = network.shard("a").world("w");
        Key mines = Key.key("test:mines");

        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> world.dimension(Key.key("nether")))
                    .isInstanceOf(RefusedException.class)
                    .hasMessageContaining("minecraft:nether;", "minecraft:the_nether", "createDimension");
        }
        assertThat(world.dimension(Key.key("the_end"))).hasToString("world 'w' (minecraft:the_end)");
        world.createDimension(mines, false);
        assertThatThrownBy(() -> world.createDimension(mines, true)).hasMessageContaining("without a sky");

        LiveInstance dark =
                network.ticking(network.shard("b").world("w").dimension(mines).createInstance());
        dark.loadChunk(0, 0).join();
        assertThat(dark.getSkyLight(0, 100, 0)).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInstanceWhoseWorldIsDeletedOrReplacedSaysSoAndTakesNoEdits(boolean replaced) {
        LiveInstance a = network.live("w");
        Queue<WorldGoneEvent> events = new ConcurrentLinkedQueue<>();
        a.eventNode().addListener(WorldGoneEvent.class, events::add);
        Chunk chunk = a.loadChunk(0, 0).join();

        Chunkyard admin = network.shard("admin");
        admin.deleteWorld("w");
        if (replaced) admin.createWorld("w");

        await().until(() -> !events.isEmpty() && chunk.isReadOnly());
        a.setBlock(0, 5, 0, Block.DIRT);
        assertThat(a.getBlock(0, 5, 0)).isEqualTo(Block.AIR);
        assertThatThrownBy(a.save()::join).hasCauseInstanceOf(RefusedException.class);
        assertThat(events).containsExactly(new WorldGoneEvent(a));
    }

    @Test
    void anInstanceFollowsAndSavesAgainOnceItsWorldHasItsNameBack() {
        LiveInstance a = network.live("w");
        Chunk chunk = a.loadChunk(0, 0).join();
        Chunkyard admin = network.shard("admin");

        admin.renameWorld("w", "away");
        await().until(chunk::isReadOnly);
        admin.renameWorld("away", "w");
        LiveInstance b = network.live("w");
        b.setBlock(0, 5, 0, Block.SAND);

        await().until(() -> a.getBlock(0, 5, 0).equals(Block.SAND) && !chunk.isReadOnly());
        a.setBlock(1, 5, 0, Block.DIRT);
        await().until(() -> b.getBlock(1, 5, 0).equals(Block.DIRT));
    }

    @ParameterizedTest
    @ValueSource(strings = {"different chunk", "different tag", "cannot be stored", "source fails"})
    void aCopyThatFailsWritesNothing(String fault) {
        RemoteWorld world = network.shard("a").world("w");
        InstanceContainer tagged = network.over(world.loader());
        tagged.setTag(Tag.String("name"), "old");
        tagged.saveInstance().join();
        int lastX = fault.equals("different chunk") ? 0 : 40;
        ChunkLoader source = new ChunkLoader() {
            @Override
            public void loadInstance(Instance instance) {
                instance.setTag(Tag.String(fault.equals("different tag") ? "name" : "author"), "new");
            }

            @Override
            public Chunk loadChunk(Instance instance, int x, int z) {
                if (z != 0 || (x != -40 && x != lastX)) return null;
                if (x == lastX && fault.equals("source fails")) throw new IllegalStateException(fault);
                Chunk chunk = new DynamicChunk(instance, x, z);
                String text = x == lastX && fault.equals("cannot be stored") ? "x".repeat(70_000) : "x";
                Network.edit(chunk, _ -> chunk.setBlock(0, 5, 0, Block.CHEST.withTag(Tag.String("text"), text)));
                return chunk;
            }

            @Override
            public void saveChunk(Chunk chunk) {}
        };

        assertThatThrownBy(() -> world.copyFrom(
                        source, DimensionType.OVERWORLD, new BlockVec(-700, 0, 0), new BlockVec(700, 0, 0)))
                .hasMessageContaining(fault);

        InstanceContainer later = network.plain("w");
        assertThat(Network.block(later, -640, 5, 0)).isEqualTo(Block.AIR);
        assertThat(later.tagHandler().asCompound().keySet()).containsExactly("name");
    }
}
