package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static dev.chunkyard.client.Network.edit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.client.internal.minestom.Palettes;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.play.BlockChangePacket;
import net.minestom.server.network.packet.server.play.BlockEntityDataPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.tag.Tag;
import net.minestom.server.world.biome.Biome;
import org.junit.jupiter.api.Test;

class LiveTest extends OnAFlatWorld {
    @Test
    void anEditAndItsLightReachViewersAsSmallPacketsAndAreNotEchoed() {
        LiveInstance a = network.live("w"), b = network.live("w");
        Queue<Class<?>> packets = new ConcurrentLinkedQueue<>();
        Queue<RemoteChangeEvent> events = new ConcurrentLinkedQueue<>();
        b.eventNode().addListener(RemoteChangeEvent.class, events::add);
        b.setChunkSupplier((instance, x, z) -> new DynamicChunk(instance, x, z) {
            @Override
            public void sendPacketToViewers(SendablePacket packet) {
                packets.add(packet.getClass());
            }
        });
        assertThat(List.of(block(b, 0, 5, 0), block(b, -1, 5, 0))).containsOnly(Block.AIR);
        a.setBlock(0, 5, 0, Block.BEACON);
        await().until(() -> b.getBlockLight(-1, 5, 0) == 14 && a.getBlockLight(1, 5, 0) == 14 && !events.isEmpty());
        assertThat(packets).containsOnly(BlockChangePacket.class, BlockEntityDataPacket.class, UpdateLightPacket.class);
        assertThat(events)
                .singleElement()
                .extracting(RemoteChangeEvent::blocks)
                .isEqualTo(Map.of(new BlockVec(0, 5, 0), Block.BEACON));
        b.save().join();
        assertThat(network.count("chunkyard.saved.chunks")).isEqualTo(1);
    }

    @Test
    void editsThatRaiseNoEventAreSweptUp() {
        LiveInstance a = network.live("w"), b = network.live("w");
        Chunk mine = a.loadChunk(0, 0).join(), theirs = b.loadChunk(0, 0).join();
        edit(mine, _ -> mine.getSection(1).blockPalette().set(1, 2, 3, Block.DIRT.stateId()));
        a.setBiome(0, 0, 0, Biome.DESERT);
        mine.setTag(Tag.String("owner"), "a");
        a.setTag(Tag.Integer("round"), 2);
        await().until(() -> b.getBlock(1, 18, 3).equals(Block.DIRT)
                && b.getBiome(0, 0, 0).key().equals(Biome.DESERT.key())
                && "a".equals(theirs.getTag(Tag.String("owner")))
                && b.hasTag(Tag.Integer("round")));
        mine.removeTag(Tag.String("owner"));
        await().until(() -> !theirs.hasTag(Tag.String("owner")));
    }

    @Test
    void aChestBrokenOnOneShardRunsItsHandlerThereOnly() {
        Queue<Instance> destroyedIn = new ConcurrentLinkedQueue<>();
        BlockHandler chest = new BlockHandler() {
            @Override
            public Key getKey() {
                return Key.key("test:spilling");
            }

            @Override
            public void onDestroy(Destroy destroy) {
                destroyedIn.add(destroy.getInstance());
            }
        };
        MinecraftServer.getBlockManager().registerHandler(chest.getKey(), () -> chest);
        LiveInstance a = network.live("w"), b = network.live("w");
        b.loadChunk(0, 0).join();
        a.setBlock(0, 0, 0, Block.CHEST.withHandler(chest));
        await().until(() -> chest.equals(b.getBlock(0, 0, 0).handler()));
        b.setBlock(0, 0, 0, Block.AIR);
        await().until(() -> a.getBlock(0, 0, 0).equals(Block.AIR));
        assertThat(destroyedIn).containsExactly(b);
    }

    @Test
    void anUnsavedEditIsNotOverwrittenButReportedAsAConflict() {
        LiveInstance a = network.live("w"), b = network.live("w");
        Queue<Conflict> conflicts = new ConcurrentLinkedQueue<>();
        b.eventNode().addListener(ConflictEvent.class, event -> conflicts.addAll(event.conflicts()));
        network.pause(b, true);
        b.setBlock(0, 0, 0, Block.DIRT);
        a.setBlock(0, 0, 0, Block.SAND);
        a.save().join();
        network.pause(b, false);
        await().until(() -> !conflicts.isEmpty());
        assertThat(conflicts)
                .containsExactly(
                        new Conflict.OfBlock(Conflict.Reason.CHANGED, new BlockVec(0, 0, 0), Block.DIRT, Block.SAND));
        assertThat(b.getBlock(0, 0, 0)).isEqualTo(Block.SAND);
        assertThatThrownBy(() -> b.save().join()).hasCauseInstanceOf(ConflictException.class);
        b.save().join();
    }

    @Test
    void twoShardsWithARandomGeneratorEndWithOneChunkAndBothEdits() {
        LiveInstance a = network.live("w"), b = network.live("w");
        CyclicBarrier bothGenerating = new CyclicBarrier(2);
        for (LiveInstance shard : List.of(a, b)) {
            Random random = new Random(shard.equals(a) ? 1 : 2);
            shard.setGenerator(unit -> {
                unit.subdivide().get(4).modifier().setAll((_, _, _) -> random.nextBoolean() ? Block.STONE : Block.AIR);
                assertThatCode(() -> bothGenerating.await(30, TimeUnit.SECONDS)).doesNotThrowAnyException();
            });
        }
        Stream.of(a, b).map(shard -> shard.loadChunk(9, 9)).toList().forEach(CompletableFuture::join);
        a.setBlock(145, 1, 145, Block.GOLD_BLOCK);
        b.setBlock(146, 1, 146, Block.IRON_BLOCK);
        await().until(() -> a.getBlock(146, 1, 146).equals(Block.IRON_BLOCK)
                && b.getBlock(145, 1, 145).equals(Block.GOLD_BLOCK));
        assertThat(Palettes.ids(a.getChunk(9, 9).getSection(0).blockPalette()))
                .isEqualTo(Palettes.ids(b.getChunk(9, 9).getSection(0).blockPalette()));
    }

    @Test
    void theVoidIsBrightAndShowsWhatAnotherShardBuildsThere() {
        LiveInstance a = network.live("w"), b = network.live("w");
        b.loadChunk(20, 0).join();
        assertThat(b.getSkyLight(320, -60, 0)).isEqualTo(15);
        a.setBlock(320, 0, 0, Block.STONE);
        await().until(() -> b.getBlock(320, 0, 0).equals(Block.STONE)
                && b.getSkyLight(320, -1, 0) == 14
                && a.getSkyLight(320, -1, 0) == 14);
    }

    @Test
    void anEditSurvivesAnUnloadAndReloadAtOnce() {
        LiveInstance a = network.live("w");
        for (int y = 0; y < 100; y++) {
            a.setBlock(0, y, 0, Block.GOLD_BLOCK);
            a.unloadChunk(0, 0);
            assertThat(block(a, 0, y, 0)).isEqualTo(Block.GOLD_BLOCK);
        }
    }

    @Test
    void anIdleChunkIsSavedAndUnloaded() {
        LiveInstance a =
                network.ticking(network.shard("a", settings -> settings.unloadIdleAfter(Duration.ofMillis(300)))
                        .world("w")
                        .createInstance());
        a.setBlock(0, 0, 0, Block.DIRT);
        await().until(() -> a.getChunks().isEmpty());
        assertThat(block(a, 0, 0, 0)).isEqualTo(Block.DIRT);
    }

    @Test
    void aShardThatFellFarBehindCatchesUp() throws IOException {
        InstanceContainer a = network.plain("w");
        LiveInstance b = network.live("w");
        b.loadChunk(0, 0).join();
        network.pause(b, true);
        for (int i = 0; i < 600; i++) {
            a.setBlock(i % 16, 10 + i / 16, 0, Block.GLOWSTONE);
            Network.save(a);
        }
        network.pause(b, false);
        await().until(() -> IntStream.range(0, 600)
                        .allMatch(i -> b.getBlock(i % 16, 10 + i / 16, 0).equals(Block.GLOWSTONE))
                && b.getBlockLight(0, 48, 0) == 14);
        network.stopServer();
        network.startServer();
        a.setBlock(5, 5, 5, Block.DIRT);
        Network.save(a);
        await().until(() -> b.getBlock(5, 5, 5).equals(Block.DIRT));
    }

    @Test
    void aReadOnlyWorldFollowsEditsAndWritesNothing() {
        LiveInstance lobby =
                network.ticking(network.shard("lobby").world("w").readOnly().createInstance());
        Chunk chunk = lobby.loadChunk(0, 0).join();
        lobby.setBlock(1, 0, 0, Block.DIRT);
        edit(chunk, _ -> chunk.setBlock(2, 0, 0, Block.DIRT));
        lobby.save().join();
        assertThat(network.count("chunkyard.save")).isZero();
        network.live("w").setBlock(2, 0, 0, Block.SAND);
        await().until(() -> lobby.getBlock(2, 0, 0).equals(Block.SAND));
        assertThat(lobby.getBlock(1, 0, 0)).isEqualTo(Block.AIR);
    }
}
