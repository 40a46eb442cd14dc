package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Point;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.LightingChunk;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.batch.AbsoluteBlockBatch;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.generator.GenerationUnit;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.network.packet.server.play.data.LightData;
import net.minestom.server.world.biome.Biome;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShardLightTest extends OnAFlatWorld {
    private static final List<Block> BLOCKS = List.of(
            Block.AIR,
            Block.AIR,
            Block.AIR,
            Block.STONE,
            Block.STONE,
            Block.GLASS,
            Block.WATER,
            Block.OAK_LEAVES,
            Block.GLOWSTONE,
            Block.TORCH,
            Block.OAK_SLAB,
            Block.OAK_STAIRS.withProperty("half", "top"));

    @Test
    void afterTenThousandRandomEditsAnArenasLightIsTheReferences() throws IOException {
        Terrain.write(data.resolve("worlds/hills"), 1, Terrain::hills);
        network.stopServer();
        network.startServer();
        InstanceContainer arena = arena("hills");
        network.pause(arena, true);
        Random random = new Random(17);
        for (int edit = 0; edit < 10_000; edit++) {
            // The map's nine chunks and seven of the void beside them, each loaded when it is first edited.
            arena.setBlock(
                    random.nextInt(-16, 48),
                    random.nextInt(10) == 0 ? random.nextInt(-64, 320) : random.nextInt(40, 90),
                    random.nextInt(-16, 48),
                    BLOCKS.get(random.nextInt(BLOCKS.size())));
            if (edit % 1000 == 500)
                arena.unloadChunk(arena.loadChunk(random.nextInt(-1, 3), random.nextInt(-1, 3))
                        .join());
            if (edit % 5 == 0) arena.tick(0);
        }
        network.pause(arena, false);

        awaitReference(arena);
    }

    /** Each edit waits for the last one's light, so that all but the first are mended, and none is recomputed. */
    @Test
    void aLampThatIsMovedLeavesNoLightBehind() {
        InstanceContainer arena = arena("w");
        new ChunkPos(0, 0)
                .around(2)
                .forEach(pos -> arena.loadChunk(pos.x(), pos.z()).join());
        for (int x = 0; x < 16; x += 3) {
            int lamp = x;
            arena.setBlock(lamp, 0, 0, Block.GLOWSTONE);
            soon(() -> arena.getBlockLight(lamp, 0, -1) == 14);
            arena.setBlock(lamp, 0, 0, Block.AIR);
            soon(() -> arena.getBlockLight(lamp, 0, -1) == 0);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"arena", "plain", "own class"})
    void aLampAndAHoleAreLitForAPlayerAcrossABorder(String kind) {
        InstanceContainer instance = kind.equals("plain") ? network.plain("w") : arena("w");
        if (kind.equals("own class")) instance.setChunkSupplier(OwnChunk::new);
        try (PacketViewer viewer = new PacketViewer(instance, new Pos(0, 0, 0))) {
            Chunk west = instance.loadChunk(-1, 0).join();
            assertThat(lampLevel(packet(west))).isZero();

            instance.setBlock(0, 0, 0, Block.GLOWSTONE);
            instance.setBlock(5, -1, 5, Block.AIR);

            soon(() -> updates(viewer, -1).stream().anyMatch(light -> lampLevel(light) == 14));
            soon(() -> updates(viewer, 0).stream()
                    .anyMatch(light -> light.skyMask().get(4)
                            && ChunkLight.level(
                                            light.skyLight()
                                                    .get(light.skyMask()
                                                            .get(0, 4)
                                                            .cardinality()),
                                            15 * 256 + 5 * 16 + 5)
                                    == 15));
            if (!kind.equals("own class")) assertThat(lampLevel(packet(west))).isEqualTo(14);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"chunk", "batch", "palette"})
    void anEditIsLitHoweverItWasMade(String way) {
        InstanceContainer arena = arena("w");
        Chunk chunk = arena.loadChunk(0, 0).join();
        arena.setBlock(15, 100, 15, Block.GLOWSTONE);
        soon(() -> arena.getBlockLight(15, 101, 15) == 14);

        switch (way) {
            case "chunk" -> Network.edit(chunk, _ -> chunk.setBlock(1, 1, 1, Block.GLOWSTONE));
            case "palette" -> chunk.getSection(0).blockPalette().set(1, 1, 1, Block.GLOWSTONE.stateId());
            default -> {
                AbsoluteBlockBatch batch = new AbsoluteBlockBatch();
                batch.setBlock(1, 1, 1, Block.GLOWSTONE);
                batch.apply(arena, null);
            }
        }

        soon(() -> arena.getBlockLight(1, 2, 1) == 14);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNeighbourThatIsLoadedLaterIsLitAndOneThatIsReloadedTakesItsLampAlong(boolean plain) {
        InstanceContainer instance = plain ? network.plain("w") : arena("w");
        instance.setBlock(0, 0, 0, Block.GLOWSTONE);
        soon(() -> instance.getBlockLight(1, 0, 0) == 14);

        instance.loadChunk(-1, 0).join();
        soon(() -> instance.getBlockLight(-1, 0, 0) == 14);

        instance.unloadChunk(0, 0);
        instance.loadChunk(0, 0).join();
        soon(() -> instance.getBlockLight(-1, 0, 0) == 0);
    }

    @Test
    void generatedChunksAreLit() {
        InstanceContainer arena = arena("w");
        arena.setGenerator(unit -> {
            unit.modifier().fillHeight(5, 6, Block.STONE);
            unit.modifier().setBlock(unit.absoluteStart().withY(2), Block.GLOWSTONE);
        });
        for (int x = 1; x < 4; x++) arena.loadChunk(x, 0).join();

        awaitReference(arena);
    }

    /** Each wave waits for the last one's light, so that it is mended, and not recomputed. */
    @Test
    void chunksThatAreGeneratedInWavesShineIntoEachOther() {
        InstanceContainer plain = network.plain("w");
        plain.setGenerator(ShardLightTest::roofWithHoleAndLamp);
        List<ChunkPos> places = new ChunkPos(16, 16).around(2);
        Collections.shuffle(places, new Random(3));
        for (List<ChunkPos> wave : Lists.partition(places, 4)) {
            loadAtOnce(plain, wave);
            for (ChunkPos pos : wave) soon(() -> plain.getSkyLight(pos.x() * 16, 100, pos.z() * 16) == 15);
        }
        awaitReference(plain);
    }

    @Test
    void chunksThatALiveInstanceGeneratesAtOnceShareSavesAndEndWithTheirNeighboursLight() {
        InstanceContainer live = network.live("w");
        List<ChunkPos> places = new ChunkPos(16, 16).around(3);
        Phaser together = new Phaser(places.size());
        live.setGenerator(unit -> {
            roofWithHoleAndLamp(unit);
            together.arriveAndAwaitAdvance();
        });
        loadAtOnce(live, places);
        assertThat(network.count("chunkyard.saved.chunks")).isEqualTo(places.size());
        assertThat(network.count("chunkyard.save")).isLessThan(places.size() - 1);
        awaitReference(live);
    }

    private static void roofWithHoleAndLamp(GenerationUnit unit) {
        Point corner = unit.absoluteStart();
        Random random = new Random(Double.hashCode(corner.x() * 1000 + corner.z()));
        unit.modifier().fillHeight(5, 6, Block.STONE);
        unit.modifier().setBlock(corner.withY(5).add(random.nextInt(16), 0, random.nextInt(16)), Block.AIR);
        unit.modifier().setBlock(corner.withY(2).add(random.nextInt(16), 0, random.nextInt(16)), Block.GLOWSTONE);
    }

    private static void loadAtOnce(InstanceContainer instance, List<ChunkPos> places) {
        places.stream()
                .map(pos -> instance.loadChunk(pos.x(), pos.z()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Test
    void theServersLightDoesNotPutOutAnUnsavedLamp() {
        Chunkyard yard = network.shard("a");
        InstanceContainer a = network.over(yard.world("w").loader()), b = network.plain("w");
        a.loadChunk(-1, 0).join();
        a.setBlock(0, 0, 0, Block.GLOWSTONE);
        soon(() -> a.getBlockLight(-1, 0, 0) == 14);
        b.setBlock(-17, 0, 8, Block.GLOWSTONE);
        b.setBlock(-16, 0, 15, Block.STONE);
        Network.save(b);

        yard.world("w").claim(Duration.ZERO).close();

        awaitReference(a);
    }

    @Test
    void anUneditedChunkAndALightingChunkAreLeftAlone() {
        InstanceContainer unedited = arena("w"), minestoms = arena("w"), edited = arena("w");
        minestoms.setChunkSupplier((instance, x, z) -> new LightingChunk(instance, x, z));
        byte[] marked = new byte[ChunkLight.SECTION_BYTES];
        Arrays.fill(marked, (byte) 0x33);
        for (InstanceContainer arena : List.of(unedited, minestoms))
            arena.loadChunk(0, 0).join().getSection(10).setBlockLight(marked);
        Chunk repacked = unedited.getChunk(0, 0);
        Network.edit(repacked, _ -> {
            repacked.setBlock(0, 0, 0, Block.AIR);
            repacked.setBiome(0, 0, 0, Biome.DESERT);
        });
        unedited.refreshLastBlockChangeTime();
        minestoms.setBlock(0, 0, 0, Block.GLOWSTONE);

        for (int y = 0; y < 4; y++) {
            int lamp = 32 * y;
            edited.setBlock(0, lamp, 0, Block.GLOWSTONE);
            soon(() -> edited.getBlockLight(1, lamp, 0) == 14);
        }

        for (InstanceContainer arena : List.of(unedited, minestoms))
            assertThat(arena.getChunk(0, 0).getSection(10).blockLight().array()).isEqualTo(marked);
    }

    @Test
    void anUnregisteredArenaIsCollected() {
        WeakReference<InstanceContainer> arena = playedArena();
        var dispatcher = MinecraftServer.process().dispatcher();
        if (!dispatcher.isAlive()) dispatcher.start();
        soon(() -> {
            // Minestom lets go of a chunk at its dispatcher's next update.
            dispatcher.updateAndAwait(0);
            System.gc();
            return arena.get() == null;
        });
    }

    private WeakReference<InstanceContainer> playedArena() {
        InstanceContainer arena = network.shard("a").world("w").createThrowawayInstance();
        arena.setBlock(0, 0, 0, Block.GLOWSTONE);
        soon(() -> {
            arena.tick(0);
            return arena.getBlockLight(1, 0, 0) == 14;
        });
        MinecraftServer.getInstanceManager().unregisterInstance(arena);
        return new WeakReference<>(arena);
    }

    private InstanceContainer arena(String world) {
        return network.ticking(network.shard("arenas").world(world).createThrowawayInstance());
    }

    private static void soon(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(30))
                .until(condition);
    }

    private static LightData packet(Chunk chunk) {
        return ((ChunkDataPacket) SendablePacket.extractServerPacket(ConnectionState.PLAY, chunk.getFullDataPacket()))
                .lightData();
    }

    private static List<LightData> updates(PacketViewer viewer, int chunkX) {
        return viewer.sent(UpdateLightPacket.class).stream()
                .filter(packet -> packet.chunkX() == chunkX && packet.chunkZ() == 0)
                .map(UpdateLightPacket::lightData)
                .toList();
    }

    /** The block light at 15,0,0 of a chunk. Bit 5 is the section from y = 0. */
    private static int lampLevel(LightData light) {
        return light.blockMask().get(5)
                ? ChunkLight.level(
                        light.blockLight().get(light.blockMask().get(0, 5).cardinality()), 15)
                : 0;
    }

    private static void awaitReference(InstanceContainer instance) {
        Map<ChunkPos, ChunkData> blocks = new HashMap<>();
        for (Chunk chunk : instance.getChunks()) {
            ChunkPos pos = new ChunkPos(chunk.getChunkX(), chunk.getChunkZ());
            blocks.put(
                    pos,
                    ChunkData.of(
                            pos,
                            chunk.getMinSection(),
                            chunk.getSections().stream()
                                    .map(ShardLightTest::blocks)
                                    .toList()));
        }
        Map<ChunkPos, ChunkLight> reference = ReferenceLight.compute(blocks, true);
        await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            List<String> wrong = new ArrayList<>();
            reference.forEach((pos, light) -> {
                for (int y = -4; y < 20; y++) {
                    Section section = instance.getChunk(pos.x(), pos.z()).getSection(y);
                    if (!same(section.skyLight().array(), light.sky(y))) wrong.add("sky " + pos + " at " + y);
                    if (!same(section.blockLight().array(), light.block(y))) wrong.add("block " + pos + " at " + y);
                }
            });
            assertThat(wrong).isEmpty();
        });
    }

    private static boolean same(byte[] held, byte[] levels) {
        return Arrays.equals(Arrays.copyOf(held, levels.length), levels);
    }

    private static SectionData blocks(Section section) {
        List<Integer> ids = new ArrayList<>();
        short[] indices = new short[Paletted.BLOCKS];
        section.blockPalette().getAll((x, y, z, id) -> {
            if (!ids.contains(id)) ids.add(id);
            indices[y * 256 + z * 16 + x] = (short) ids.indexOf(id);
        });
        List<BlockState> states = ids.stream()
                .map(id -> BlockState.parse(Block.fromStateId(id).state()))
                .toList();
        return new SectionData(Paletted.pack(states, indices), SectionData.EMPTY.biomes());
    }
}
