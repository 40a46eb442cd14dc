package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.client.internal.replica.Parallel;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Payload;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.world.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.tag.Tag;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TemplateTest {
    @TempDir
    Path data;

    @BeforeEach
    void writeTemplate() throws IOException {
        Terrain.write(data.resolve("worlds/template"), 1, Terrain::flat);
    }

    /** From the second on, arenas are copies of decoded chunks. */
    @Test
    void everyArenaStartsAsTheMapWhateverWasDoneInTheOthers() throws IOException {
        Terrain.write(data.resolve("worlds/hills"), 0, Terrain::hills);
        try (Network network = new Network(data)) {
            InstanceContainer map = network.plain("hills");
            Block chest = Block.CHEST.withTag(Tag.String("owner"), "map");
            map.setBlock(1, 120, 1, chest);
            map.getChunk(0, 0).setTag(Tag.Integer("round"), 1);
            Network.save(map);
            RemoteWorld template = network.shard("a").world("hills");
            ChunkDataPacket first = null;
            for (int i = 0; i < 4; i++) {
                InstanceContainer arena = network.ticking(template.createThrowawayInstance());
                Chunk chunk = arena.loadChunk(0, 0).join();
                ChunkDataPacket packet = GameClient.packetOf(chunk);
                if (first == null) first = packet;

                assertThat(packet)
                        .usingRecursiveComparison()
                        .ignoringFields("chunkData.blockEntities")
                        .isEqualTo(first);
                assertThat(arena.getBlock(1, 120, 1).getTag(Tag.String("owner")))
                        .isEqualTo("map");
                assertThat(chunk.getTag(Tag.Integer("round"))).isEqualTo(1);

                arena.setBlock(1, 120, 1, Block.AIR);
                arena.setBlock(5, 10, 5, Block.SEA_LANTERN);
                chunk.setTag(Tag.Integer("round"), 2);
                await().until(() -> arena.getBlockLight(5, 10, 5) == 15);
            }
        }
    }

    @Test
    void twoHundredArenasFetchTheirTemplateOnceAndWriteNothing() throws IOException {
        try (Network network = new Network(data)) {
            RemoteWorld template = network.shard("a").world("template");
            Parallel.run(Collections.nCopies(200, () -> {
                InstanceContainer arena = template.createThrowawayInstance();
                assertThat(List.of(block(arena, 0, -1, 0), block(arena, 500, -1, 0)))
                        .containsExactly(Block.STONE, Block.AIR);
                assertThat(arena.getSkyLight(500, -1, 0)).isEqualTo(15);
                arena.setBlock(0, -1, 0, Block.TNT);
                arena.saveChunksToStorage().join();
                MinecraftServer.getInstanceManager().unregisterInstance(arena);
            }));
            assertThat(network.count("chunkyard.loaded.chunks")).isEqualTo(9);
            assertThat(network.count("chunkyard.save")).isZero();
        }
    }

    @Test
    void aRunningGameKeepsItsVersionWhenTheTemplateIsReplaced() throws IOException {
        try (Network network = new Network(data)) {
            Chunkyard yard = network.shard("a");
            RemoteWorld template = yard.world("template");
            InstanceContainer running = network.ticking(template.createThrowawayInstance());
            InstanceContainer next =
                    network.over(yard.createWorld("next", "template").loader());
            next.setBlock(0, 0, 0, Block.GOLD_BLOCK);
            Network.save(next);
            yard.deleteWorld("template");
            yard.renameWorld("next", "template");
            assertThat(block(network.ticking(template.createThrowawayInstance()), 0, 0, 0))
                    .isEqualTo(Block.GOLD_BLOCK);
            assertThat(block(running, 0, 0, 0)).isEqualTo(Block.AIR);
        }
    }

    @Test
    void anArenaStartsFromTheKeptTemplateWhileTheServerIsAway() throws IOException {
        try (Network network = new Network(data)) {
            Chunkyard yard = network.shard("a");
            network.ticking(yard.world("template").createThrowawayInstance());
            network.stopServer();

            InstanceContainer arena = network.ticking(yard.world("template").createThrowawayInstance());

            assertThat(block(arena, 0, -1, 0)).isEqualTo(Block.STONE);
        }
    }

    @Test
    void aDamagedChunkIsAHoleInAnArenaAndNothingIsGeneratedThere() throws IOException {
        PlainAnvil.write(
                TestWorlds.regionFolder(data.resolve("worlds/template")),
                new ChunkPos(40, 0),
                new Payload(Compression.ZLIB, new byte[] {1, 2, 3}));
        try (Network network = new Network(data)) {
            InstanceContainer arena =
                    network.ticking(network.shard("a").world("template").createThrowawayInstance());
            arena.setGenerator(unit -> unit.modifier().fillHeight(-1, 0, Block.SAND));

            assertThat(List.of(block(arena, 0, -1, 0), block(arena, 640, -1, 0), block(arena, 700, -1, 0)))
                    .containsExactly(Block.STONE, Block.AIR, Block.SAND);
        }
    }

    @Test
    void aRelightReachesTheKeptTemplate() throws IOException {
        ChunkPos pos = new ChunkPos(0, 0);
        ChunkData flat = Terrain.flat(pos);
        byte[][] dark =
                Collections.nCopies(flat.sections().size() + 2, ChunkLight.DARK).toArray(byte[][]::new);
        ChunkData lamp = flat.with(ChunkEdit.builder()
                .block(Cells.block(8, 5, 8), BlockState.AIR, BlockState.parse("glowstone"))
                .build());
        PlainAnvil.write(
                data.resolve("worlds/dark/region"),
                pos,
                ChunkEncoder.encode(lamp, new ChunkLight(flat.minSection() - 1, false, dark, dark)));
        try (Network network = new Network(data)) {
            RemoteWorld template = network.shard("a").world("dark");
            IntSupplier light = () -> {
                InstanceContainer arena = network.ticking(template.createThrowawayInstance());
                arena.loadChunk(0, 0).join();
                return arena.getBlockLight(8, 6, 8);
            };
            assertThat(light.getAsInt()).isZero();

            network.command("relight", "dark");

            assertThat(light.getAsInt()).isEqualTo(14);
        }
    }

    @Test
    void islandsThatComeAndGoLeaveNoWorldFileOrMetricSeriesBehind() throws IOException {
        var settings = new Settings(2, 64 << 20, 16, Duration.ofMillis(200), 64 << 20, 0, 1, Duration.ZERO);
        try (Network network = new Network(data, settings)) {
            Chunkyard yard = network.shard("a");
            int series = network.server().registry().getMeters().size();
            for (int i = 0; i < 100; i++) {
                RemoteWorld world = yard.createWorld("island-" + i, "template");
                try (Claim _ = world.claim(Duration.ZERO)) {
                    LiveInstance island = world.createInstance();
                    island.setBlock(0, i, 0, Block.GOLD_BLOCK);
                    MinecraftServer.getInstanceManager().unregisterInstance(island);
                }
            }
            await().atMost(Duration.ofSeconds(60))
                    .untilAsserted(() -> assertThat(
                                    Stream.of("worlds.open", "regions.open", "cache.bytes", "feed.watches", "claims")
                                            .map(name -> network.server()
                                                    .registry()
                                                    .get("chunkyard." + name)
                                                    .gauge()
                                                    .value()))
                            .containsOnly(0.0));
            assertThat(network.server().registry().getMeters()).hasSize(series);
            assertThat(yard.worlds("island-")).hasSize(100);
            InstanceContainer again =
                    network.over(yard.createWorld("island-7", "template").loader());
            assertThat(List.of(block(again, 0, 7, 0), block(again, 0, 8, 0), block(network.plain("template"), 0, 7, 0)))
                    .containsExactly(Block.GOLD_BLOCK, Block.AIR, Block.AIR);
        }
    }

    @Test
    void worldsAreListedAcrossPages() throws IOException {
        for (int i = 0; i < 2100; i++) Files.createDirectory(data.resolve("worlds/island-%04d".formatted(i)));
        try (Network network = new Network(data)) {
            assertThat(network.shard("a").worlds("island-").toList())
                    .hasSize(2100)
                    .isSorted()
                    .doesNotHaveDuplicates();
        }
    }
}
