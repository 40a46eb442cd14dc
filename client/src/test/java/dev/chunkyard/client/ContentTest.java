package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static dev.chunkyard.client.Network.edit;
import static dev.chunkyard.client.Network.save;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.client.internal.minestom.Biomes;
import dev.chunkyard.client.internal.minestom.Blocks;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Payload;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.hollowcube.polar.PolarLoader;
import net.kyori.adventure.key.Key;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.LightingChunk;
import net.minestom.server.instance.anvil.AnvilLoader;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.instance.palette.Palette;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.tag.Tag;
import net.minestom.server.world.DimensionType;
import net.minestom.server.world.biome.Biome;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a chunk holds comes back as it was, whoever wrote it. */
class ContentTest extends OnAFlatWorld {
    private record Handler(Key key) implements BlockHandler {
        @Override
        public Key getKey() {
            return key;
        }
    }

    private static final Handler SAFE = new Handler(Key.key("test:safe"));

    @BeforeEach
    void registerHandler() {
        MinecraftServer.getBlockManager().registerHandler(SAFE.key(), () -> SAFE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"dynamic", "lighting", "own"})
    void handlersAndNbtComeBackInAnyChunkClass(String kind) throws IOException {
        List<Block> blocks = List.of(
                Block.STONE.withHandler(SAFE),
                Block.STONE.withTag(Tag.Integer("id"), 7).withTag(Tag.String("x"), "marks the spot"),
                Block.CHEST,
                Block.OAK_SIGN.withTag(Tag.String("text"), "grüße \0 😀"),
                Block.CHEST.withHandler(SAFE).withTag(Tag.Long("n"), 5L));
        Supplier<InstanceContainer> shard = () -> {
            InstanceContainer instance = network.plain("w");
            if (!kind.equals("dynamic"))
                instance.setChunkSupplier(kind.equals("own") ? OwnChunk::new : LightingChunk::new);
            return instance;
        };
        InstanceContainer a = shard.get();
        for (int i = 0; i < blocks.size(); i++) a.setBlock(i, -20, 0, blocks.get(i));
        save(a);
        network.stopServer();
        network.startServer();
        InstanceContainer b = shard.get();
        for (int i = 0; i < blocks.size(); i++) assertThat(block(b, i, -20, 0)).isEqualTo(blocks.get(i));
        for (int i = 0; i < blocks.size(); i++) b.setBlock(i, -20, 0, Block.AIR);
        save(b);
        assertThat(IntStream.range(0, blocks.size()).mapToObj(i -> block(shard.get(), i, -20, 0)))
                .containsOnly(Block.AIR);
    }

    @Test
    void everyPaletteWidthRoundTripsThroughDirectWrites() {
        InstanceContainer a = network.plain("w");
        Chunk chunk = a.loadChunk(0, 0).join();
        for (int bits = 1; bits <= 12; bits++) {
            int kinds = 1 << bits;
            chunk.getSection(bits).blockPalette().setAll((x, y, z) -> 1 + 7 * ((y * 256 + z * 16 + x) % kinds));
            if (bits <= 6) chunk.getSection(bits).biomePalette().setAll((x, y, z) -> (y * 16 + z * 4 + x) % kinds);
        }
        save(a);
        assertSameContent(network.plain("w").loadChunk(0, 0).join(), chunk);
    }

    @Test
    void customBiomesComeBackEvenInASectionOfManyBiomes() throws IOException {
        RegistryKey<Biome> custom = MinecraftServer.getBiomeRegistry()
                .register("test:glade", Biome.builder().build());
        List<String> names = IntStream.range(0, 20)
                .mapToObj(id -> new Biomes().name(id))
                .collect(Collectors.toCollection(ArrayList::new));
        names.set(0, "test:glade");
        ChunkEdit.Builder many = ChunkEdit.builder();
        for (int cell = 0; cell < names.size(); cell++) many.biome(cell, "minecraft:plains", names.get(cell));
        store("many", Terrain.flat(new ChunkPos(0, 0)).with(many.build()));
        InstanceContainer a = network.plain("many");
        a.loadChunk(0, 0).join();
        a.setBiome(0, 64, 0, custom);
        save(a);
        InstanceContainer b = network.plain("many");
        b.loadChunk(0, 0).join();
        assertThat(List.of(b.getBiome(0, 0, 0).key(), b.getBiome(0, 64, 0).key()))
                .containsOnly(custom.key());
        assertThat(b.getBiome(4, 0, 0).key().asString()).isEqualTo(names.get(1));
    }

    @Test
    void unknownAndRenamedBlocksStayIntactUntilTheyAreBroken() throws IOException {
        ChunkEdit.Builder odd = ChunkEdit.builder().biome(0, "minecraft:plains", "mod:void");
        for (int x = 0; x < 4; x++)
            odd.block(x, BlockState.AIR, BlockState.parse(x < 2 ? "mod:pipe[flow=" + x + "]" : "iron_chain[axis=x]"));
        byte[] nbt = ChunkEncoder.encode(Terrain.flat(new ChunkPos(0, 0)).with(odd.build()), null)
                .inflate();
        byte[] old = new String(nbt, StandardCharsets.ISO_8859_1)
                .replace("\024minecraft:iron_chain", "\017minecraft:chain")
                .getBytes(StandardCharsets.ISO_8859_1);
        PlainAnvil.write(
                data.resolve("worlds/odd/region"), new ChunkPos(0, 0), Payload.compress(Compression.ZLIB, old));
        InstanceContainer a = network.plain("odd");
        assertThat(List.of(block(a, 0, 0, 0), block(a, 2, 0, 0)))
                .containsExactly(Blocks.PLACEHOLDER, Block.IRON_CHAIN.withProperty("axis", "x"));
        a.setBlock(0, 0, 0, Block.AIR);
        a.setBlock(2, 0, 0, Block.DIRT);
        save(a);
        network.stopServer();
        Payload stored = PlainAnvil.read(data.resolve("worlds/odd/region")).get(new ChunkPos(0, 0));
        ChunkData chunk =
                ChunkDecoder.finished(stored, new ChunkPos(0, 0), true).chunk();
        assertThat(IntStream.range(0, 3).mapToObj(x -> chunk.block(x).toString()))
                .containsExactly("minecraft:air", "mod:pipe[flow=1]", "minecraft:dirt");
        assertThat(chunk.section(0).biomes().get(0)).isEqualTo("mod:void");
        assertThat(new String(stored.inflate(), StandardCharsets.ISO_8859_1)).contains("minecraft:chain");
    }

    @Test
    void whatAnvilLoaderSavedReadsTheSameAlsoOnAnUnfinishedChunkAndGoesBack() throws IOException {
        Path world = data.resolve("worlds/anvil");
        Path regions = world.resolve("dimensions/minecraft/overworld/region");
        ChunkPos pos = new ChunkPos(0, 0);
        PlainAnvil.write(
                regions,
                pos,
                PlainAnvil.payload(
                        PlainAnvil.tree(ChunkEncoder.encode(Terrain.hills(pos), null))
                                .putString("Status", "minecraft:carvers")
                                .putBoolean("isLightOn", true),
                        Compression.ZLIB));
        InstanceContainer before = network.over(new AnvilLoader(world, Key.key("overworld")));
        before.setBlock(1, 100, 1, Block.CHEST.withHandler(SAFE).withTag(Tag.String("a"), "b"));
        before.setBlock(2, 100, 1, Block.OAK_STAIRS.withTag(Tag.Integer("n"), 1));
        before.setBlock(3, 100, 1, Block.TORCH);
        before.getChunk(0, 0).setTag(Tag.String("owner"), "me");
        before.setTag(Tag.Integer("round"), 3);
        before.saveChunksToStorage().join();
        before.saveInstance().join();

        InstanceContainer ours = network.plain("anvil");
        assertSameContent(ours.loadChunk(0, 0).join(), before.getChunk(0, 0));
        assertThat(ours.getChunk(0, 0).tagHandler().asCompound().keySet()).containsExactly("owner");
        assertThat(ours.getTag(Tag.Integer("round"))).isEqualTo(3);
        assertThat(ours.getBlockLight(3, 101, 1)).isEqualTo(13);
        ours.setBlock(4, 100, 1, Block.GOLD_BLOCK);
        save(ours);
        network.stopServer();
        assertSameContent(
                network.over(new AnvilLoader(world, Key.key("overworld")))
                        .loadChunk(0, 0)
                        .join(),
                ours.getChunk(0, 0));
    }

    @Test
    void aWorldOfAnyHeightKeepsWhatALowerInstanceCannotSee() {
        var tall = MinecraftServer.getDimensionTypeRegistry()
                .register(
                        "test:tall",
                        DimensionType.builder()
                                .minY(-2032)
                                .height(4064)
                                .logicalHeight(4064)
                                .build());
        Supplier<InstanceContainer> shard = () -> network.ticking(MinecraftServer.getInstanceManager()
                .createInstanceContainer(tall, network.shard("tall").world("w").loader()));
        InstanceContainer a = shard.get();
        a.setBlock(0, -2032, 0, Block.GLOWSTONE);
        a.setBlock(0, 2031, 0, Block.CHEST.withHandler(SAFE));
        save(a);
        InstanceContainer low = network.plain("w");
        low.setBlock(0, 0, 0, Block.DIRT);
        save(low);
        InstanceContainer b = shard.get();
        assertThat(List.of(block(b, 0, -2032, 0), block(b, 0, 2031, 0), block(b, 0, 0, 0)))
                .containsExactly(Block.GLOWSTONE, Block.CHEST.withHandler(SAFE), Block.DIRT);
        assertThat(b.getBlockLight(0, -2031, 0)).isEqualTo(14);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "generated",
                "overworld-1.20.5",
                "overworld-1.21.8",
                "nether-1.21.8",
                "allblocks-1.20.5",
                "lobby-26.1.2"
            })
    void aPlayersPacketsCarryTheStoredLightAndAnUntouchedWorldSavesNothing(String name) throws IOException {
        Path world = data.resolve("worlds/real");
        assumeTrue(name.equals("generated") || TestWorlds.find(name).isPresent(), "CHUNKYARD_TEST_WORLDS is not set");
        if (name.equals("generated")) Terrain.write(world, 2, Terrain::hills);
        else TestWorlds.copy(TestWorlds.find(name).orElseThrow(), world);
        boolean sky = !name.startsWith("nether");
        InstanceContainer instance = network.ticking(MinecraftServer.getInstanceManager()
                .createInstanceContainer(
                        sky ? DimensionType.OVERWORLD : DimensionType.THE_NETHER,
                        network.shard("a").world("real").loader()));
        Set<ChunkPos> all =
                PlainAnvil.finished(TestWorlds.regionFolder(world), sky).keySet();
        all.stream().map(pos -> instance.loadChunk(pos.x(), pos.z())).toList().forEach(CompletableFuture::join);
        instance.getChunks().forEach(chunk -> chunk.getSection(0).blockPalette().optimize(Palette.Optimization.SPEED));
        save(instance);
        assertThat(network.count("chunkyard.save")).isZero();
        network.stopServer();
        GameClient client = new GameClient(instance);
        PlainAnvil.finished(TestWorlds.regionFolder(world), sky).forEach((pos, stored) -> {
            Chunk chunk = instance.getChunk(pos.x(), pos.z());
            ChunkDataPacket packet = GameClient.packetOf(chunk);
            client.receive(packet);
            assertLight(
                    chunk, packet.lightData().blockMask(), packet.lightData().blockLight(), stored.light()::block);
            for (int y = chunk.getMinSection(); y < chunk.getMaxSection(); y++) {
                byte[] levels = chunk.getSection(y).skyLight().array();
                assertThat(Arrays.mismatch(
                                levels.length == 0 ? ChunkLight.DARK : levels,
                                stored.light().sky(y)))
                        .isEqualTo(-1);
            }
        });
        if (sky) client.assertSeesTheInstancesLight();
    }

    @Test
    void aWorldIsCopiedInFromAnotherLoader() {
        InstanceContainer source = network.over(new AnvilLoader(data.resolve("elsewhere"), Key.key("overworld")));
        source.setBlock(-1, 5, 600, Block.CHEST.withHandler(SAFE));
        source.setBlock(3, 5, 3, Block.GOLD_BLOCK);
        source.saveChunksToStorage().join();
        RemoteWorld copy = network.shard("a").createWorld("copy");
        for (int run = 0; run < 2; run++) {
            assertThat(copy.copyFrom(
                            source.getChunkLoader(),
                            DimensionType.OVERWORLD,
                            new BlockVec(-20, 0, 0),
                            new BlockVec(20, 0, 640)))
                    .isEqualTo(2);
        }
        InstanceContainer b = network.plain("copy");
        assertThat(List.of(block(b, -1, 5, 600), block(b, 3, 5, 3)))
                .containsExactly(Block.CHEST.withHandler(SAFE), Block.GOLD_BLOCK);
    }

    @Test
    void aCopySaysWhatItCouldNotCarry() throws IOException {
        Path file = data.resolve("map.polar");
        InstanceContainer built = network.over(new PolarLoader(file));
        for (int x = 0; x < 2; x++) built.setBlock(x * 16, 5, 0, Block.GOLD_BLOCK);
        built.saveChunksToStorage().join();
        List<String> leftOut = new ArrayList<>();

        int copied = network.shard("a")
                .createWorld("copy")
                .copyFrom(
                        new PolarLoader(file),
                        DimensionType.OVERWORLD,
                        new BlockVec(0, 0, 0),
                        new BlockVec(15, 0, 15),
                        leftOut::add);

        assertThat(copied).isEqualTo(1);
        assertThat(String.join(" ", leftOut)).contains("beyond the corners, as at chunk 1,0", "user data");
    }

    private void store(String world, ChunkData chunk) throws IOException {
        PlainAnvil.write(
                data.resolve("worlds").resolve(world).resolve("region"), chunk.pos(), ChunkEncoder.encode(chunk, null));
    }

    private static void assertLight(Chunk chunk, BitSet mask, List<byte[]> sent, IntFunction<byte[]> stored) {
        Iterator<byte[]> next = sent.iterator();
        for (int y = chunk.getMinSection(); y < chunk.getMaxSection(); y++) {
            byte[] levels = mask.get(y - chunk.getMinSection() + 1) ? next.next() : ChunkLight.DARK;
            assertThat(Arrays.mismatch(levels, stored.apply(y)))
                    .as("%s section %d", chunk, y)
                    .isEqualTo(-1);
        }
    }

    private static void assertSameContent(Chunk actual, Chunk expected) {
        edit(
                actual,
                _ -> edit(expected, _ -> {
                    for (int cell = expected.getMinSection() << 12; cell < expected.getMaxSection() << 12; cell++) {
                        int x = cell & 15, y = cell >> 8, z = (cell >> 4) & 15;
                        assertThat(actual.getBlock(x, y, z)).isEqualTo(expected.getBlock(x, y, z));
                        assertThat(actual.getBiome(x, y, z)).isEqualTo(expected.getBiome(x, y, z));
                    }
                }));
    }
}
