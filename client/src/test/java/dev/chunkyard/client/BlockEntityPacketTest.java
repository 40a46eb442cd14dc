package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static dev.chunkyard.client.Network.save;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.kyori.adventure.key.Key;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.BinaryTagTypes;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import net.kyori.adventure.nbt.TagStringIO;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.tag.Tag;
import net.minestom.server.utils.block.BlockUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Players get of a block entity what the game would send them, and storage keeps what it had. */
class BlockEntityPacketTest extends OnAFlatWorld {
    private record Sample(String block, String id, CompoundBinaryTag stored, CompoundBinaryTag sent) {}

    private static final CompoundBinaryTag NOTHING = CompoundBinaryTag.empty();
    private static final CompoundBinaryTag ITEMS = nbt("{Items:[{Slot:0b,id:'minecraft:diamond',count:64}]}");
    private static final List<Sample> SAMPLES = samples();

    @ParameterizedTest
    @ValueSource(strings = {"plain", "live", "arena"})
    void aChunkShowsEveryFormAsTheGameDoes(String kind) throws IOException {
        store(SAMPLES);
        assertShows(
                SAMPLES,
                sent(
                        switch (kind) {
                            case "plain" -> network.plain("old");
                            case "live" -> network.live("old");
                            default ->
                                network.ticking(
                                        network.shard("arena").world("old").createThrowawayInstance());
                        }));
    }

    @Test
    void aBlockStoredWithoutAHandlerShowsAsTheGameDoesToo() throws IOException {
        List<Sample> handlerless = SAMPLES.stream()
                .filter(sample ->
                        !sample.stored().contains("price") && !sample.stored().contains("components"))
                .filter(sample ->
                        !(sample.stored().contains("Text1") && sample.stored().contains("front_text")))
                .map(sample -> new Sample(sample.block(), null, sample.stored(), sample.sent()))
                .toList();
        store(handlerless);
        assertShows(handlerless, sent(network.plain("old")));
    }

    @Test
    void anotherShardsEditIsSentTheSameWay() throws IOException {
        store(SAMPLES);
        LiveInstance watching = network.live("old");
        network.pause(watching, true);
        try (BlockEntityViewer viewer = new BlockEntityViewer()) {
            watching.viewDistance(1);
            viewer.watch(watching);
            network.pause(watching, false);
            InstanceContainer editing = network.plain("old");
            mark(editing, SAMPLES.size());
            editing.setBlock(0, 90, 0, Block.CHEST.withNbt(ITEMS));
            save(editing);
            await().until(() -> viewer.inUpdates.size() == SAMPLES.size() + 1);
            assertThat(viewer.inUpdates.remove(new BlockVec(0, 90, 0))).isEqualTo(NOTHING);
            assertShows(SAMPLES, viewer.inUpdates);
            network.pause(watching, true);
        }
    }

    @Test
    void showingChangesNothingStoredAndAnEditKeepsTheRest() throws IOException {
        List<Sample> samples = new ArrayList<>(SAMPLES);
        samples.add(new Sample("chest", null, ITEMS, NOTHING));
        Path region = store(samples).resolve("region");
        List<BinaryTag> before = entitiesAndNotes(region);
        InstanceContainer shard = network.plain("old");
        sent(shard);
        for (int i = 0; i < samples.size(); i++) shard.setBlock(at(i), shard.getBlock(at(i)));
        save(shard);
        network.stopServer();
        assertThat(entitiesAndNotes(region)).isEqualTo(before);

        network.startServer();
        mark(shard, samples.size());
        save(shard);
        network.stopServer();
        var stored = PlainAnvil.finished(region, true)
                .get(new ChunkPos(0, 0))
                .chunk()
                .entities();
        network.startServer();
        for (int i = 0; i < samples.size(); i++) {
            Sample sample = samples.get(i);
            assertThat(stored.get(cell(i)))
                    .isEqualTo(BlockEntity.of(sample.id(), sample.stored().putInt("mark", 1)));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noBlockGivesAwayWhatItHolds(boolean withId) throws IOException {
        CompoundBinaryTag contents = nbt("""
                {Items:[{Slot:0b,id:'a:items'}],item:{id:'a:item'},Book:{id:'a:secret'},RecordItem:{id:'a:secret'},
                 LootTable:'a:secret',Command:'secret',lock:{items:'a:secret'},inventory:'secret'}""");
        List<Sample> all = Block.values().stream()
                .filter(block -> BlockUtils.extractClientNbt(block) != null)
                .filter(block -> withId || !block.name().matches(".*_(sign|banner|head|skull)"))
                .map(block -> new Sample(
                        block.name(),
                        withId ? "a:unregistered" : null,
                        contents,
                        nbt(
                                block.name().matches(".*(campfire|_shelf)")
                                        ? "{Items:[{Slot:0b,id:'a:items'}]}"
                                        : block.name().contains("suspicious") ? "{item:{id:'a:item'}}" : "{}")))
                .toList();
        assertThat(all).hasSizeGreaterThan(80);
        store(all);
        assertShows(all, sent(network.plain("old")));
    }

    @Test
    void aBlockGetsNoHandlerThatItDoesNotNeed() {
        List<Block> asSet = List.of(
                Block.CHEST,
                Block.STONE.withNbt(ITEMS),
                Block.CAMPFIRE.withNbt(ITEMS),
                Block.OAK_SIGN.withNbt(nbt("{front_text:{messages:['Buy','','','']},price:5}")));
        InstanceContainer a = network.plain("w");
        for (int i = 0; i < asSet.size(); i++) a.setBlock(at(i), asSet.get(i));
        a.setBlock(0, 90, 0, Block.CHEST.withNbt(ITEMS));
        save(a);
        InstanceContainer b = network.plain("w");
        Block chest = block(b, 0, 90, 0);
        for (int i = 0; i < asSet.size(); i++) assertThat(b.getBlock(at(i))).isEqualTo(asSet.get(i));
        assertThat(chest).isEqualTo(block(network.plain("w"), 0, 90, 0));
        assertThat(chest.handler().getKey()).isEqualTo(Key.key("chest"));
        assertThat(chest.withHandler(null)).isEqualTo(Block.CHEST.withNbt(ITEMS));
    }

    @Test
    void aRegisteredHandlerDecidesWhatIsSent() throws IOException {
        BlockHandler own = new BlockHandler() {
            @Override
            public Key getKey() {
                return Key.key("test:price_tag");
            }

            @Override
            public Collection<Tag<?>> getBlockEntityTags() {
                return List.of(Tag.Integer("price"));
            }
        };
        MinecraftServer.getBlockManager().registerHandler(own.getKey(), () -> own);
        var samples = List.of(new Sample("oak_sign", "test:price_tag", nbt("{Text1:'a',price:5}"), nbt("{price:5}")));
        store(samples);
        InstanceContainer shard = network.plain("old");
        assertShows(samples, sent(shard));
        assertThat(shard.getBlock(at(0)).handler()).isSameAs(own);
    }

    @Test
    void damagedDataLeavesThePacketWhole() throws IOException {
        Random random = new Random(7);
        List<Sample> samples = new ArrayList<>(SAMPLES);
        for (int i = 0; i < 1200; i++) {
            Sample sound = SAMPLES.get(i % SAMPLES.size());
            var damaged = (CompoundBinaryTag) damage(sound.stored(), random, true);
            samples.add(new Sample(sound.block(), random.nextBoolean() ? sound.id() : null, damaged, null));
        }
        store(samples);
        Map<BlockVec, CompoundBinaryTag> sent = sent(network.plain("old"));
        assertThat(sent).hasSize(samples.size());
        sent.keySet()
                .retainAll(
                        IntStream.range(0, SAMPLES.size()).mapToObj(i -> at(i)).toList());
        assertShows(SAMPLES, sent);
    }

    @Test
    void aValueThatWouldDisconnectThePlayerIsLeftOut() throws IOException {
        ListBinaryTag.Builder<StringBinaryTag> pages = ListBinaryTag.builder(BinaryTagTypes.STRING);
        for (int i = 0; i < 200; i++) pages.add(StringBinaryTag.stringBinaryTag("x".repeat(10_000)));
        CompoundBinaryTag back = nbt("{back_text:{messages:['fits','','','']}}");
        CompoundBinaryTag huge = back.put("front_text", NOTHING.put("messages", pages.build()));
        var samples = List.of(
                new Sample("oak_sign", "minecraft:sign", huge, back),
                new Sample("oak_sign", null, huge, back),
                new Sample("oak_sign", null, back.put("notes", pages.build()), back));
        store(samples);
        assertShows(samples, sent(network.plain("old")));
    }

    @ParameterizedTest
    @CsvSource({"allblocks-1.20.5, 686, true", "lobby-26.1.2, 10, false", "overworld-1.21.8, 0, false"})
    void realWorldsShowTheirSignsAndBannersAndNoItems(String name, int decorated, boolean json) throws IOException {
        assumeTrue(TestWorlds.find(name).isPresent());
        Path region = TestWorlds.regionFolder(TestWorlds.find(name).orElseThrow());
        Map<BlockVec, CompoundBinaryTag> stored = new HashMap<>();
        List<ChunkPos> holding = new ArrayList<>();
        for (var chunk : PlainAnvil.read(region).entrySet()) {
            CompoundBinaryTag tree = PlainAnvil.tree(chunk.getValue());
            if (!tree.getString("Status").endsWith("full")
                    || tree.getList("block_entities").isEmpty()) continue;
            holding.add(chunk.getKey());
            for (BinaryTag tag : tree.getList("block_entities")) {
                var entity = (CompoundBinaryTag) tag;
                stored.put(new BlockVec(entity.getInt("x"), entity.getInt("y"), entity.getInt("z")), entity);
            }
        }
        TestWorlds.copy(region, data.resolve("worlds/real/region"));
        InstanceContainer shard = network.plain("real");
        var sent = BlockEntityViewer.sent(holding.stream()
                .map(pos -> shard.loadChunk(pos.x(), pos.z()).join())
                .toList());

        int seen = 0;
        assertThat(sent).isNotEmpty();
        for (var entry : sent.entrySet()) {
            CompoundBinaryTag was = stored.get(entry.getKey());
            CompoundBinaryTag got = entry.getValue();
            if (was.contains("front_text") || was.contains("patterns")) seen++;
            for (String same : List.of("patterns", "sherds", "SpawnData", "is_waxed"))
                assertThat(got.get(same)).isEqualTo(was.get(same));
            for (String side : List.of("front_text", "back_text")) {
                assertThat(lines(got.getCompound(side)))
                        .isEqualTo(lines(was.getCompound(side)).stream()
                                .map(line -> json ? line.substring(1, line.length() - 1) : line)
                                .toList());
            }
            if (!was.getString("id").equals("minecraft:campfire"))
                assertThat(got.keySet()).doesNotContainAnyElementsOf(Set.of("Items", "LootTable", "Book", "Command"));
        }
        assertThat(seen).isEqualTo(decorated);
    }

    /** The notes hold the chunk's version, and which block entities have no handler. */
    private static List<BinaryTag> entitiesAndNotes(Path region) throws IOException {
        CompoundBinaryTag chunk = PlainAnvil.tree(PlainAnvil.read(region).get(new ChunkPos(0, 0)));
        return List.of(
                chunk.get("block_entities"), chunk.getCompound("chunkyard").remove("light"));
    }

    private static List<String> lines(CompoundBinaryTag side) {
        return side.getList("messages").stream()
                .map(line -> ((StringBinaryTag) line).value())
                .toList();
    }

    /** Replaces values, at any depth, with ones that no version wrote. */
    private static BinaryTag damage(BinaryTag tag, Random random, boolean root) {
        if (!root && random.nextInt(5) == 0) {
            List<BinaryTag> junk = List.of(
                    NOTHING,
                    nbt("{'':{'':1}}"),
                    nbt("{a:-99}").get("a"),
                    nbt("{a:[I;1]}").get("a"),
                    nbt("{a:[[],[1]]}").get("a"),
                    ListBinaryTag.empty(),
                    StringBinaryTag.stringBinaryTag(""),
                    StringBinaryTag.stringBinaryTag("{\"text\":null,\"extra\":[null,1e999,[]]}"),
                    StringBinaryTag.stringBinaryTag("\"a\" b"),
                    StringBinaryTag.stringBinaryTag("[".repeat(2000) + "\"a\""),
                    StringBinaryTag.stringBinaryTag("[\"a\",".repeat(505) + "\"a\"" + "]".repeat(505)));
            return junk.get(random.nextInt(junk.size()));
        }
        if (tag instanceof ListBinaryTag list) {
            ListBinaryTag.Builder<BinaryTag> damaged = ListBinaryTag.heterogeneousListBinaryTag();
            for (BinaryTag element : list) damaged.add(damage(element, random, false));
            return damaged.build().wrapHeterogeneity();
        }
        if (!(tag instanceof CompoundBinaryTag compound)) return tag;
        for (String key : compound.keySet().stream().sorted().toList())
            compound = compound.put(key, damage(compound.get(key), random, false));
        return compound;
    }

    private static void mark(InstanceContainer shard, int blocks) {
        shard.loadChunk(0, 0).join();
        for (int i = 0; i < blocks; i++)
            shard.setBlock(at(i), shard.getBlock(at(i)).withTag(Tag.Integer("mark"), 1));
    }

    private static void assertShows(List<Sample> samples, Map<BlockVec, CompoundBinaryTag> sent) {
        assertThat(sent).hasSize(samples.size());
        for (int i = 0; i < samples.size(); i++)
            assertThat(sent.get(at(i)))
                    .as(i + ": " + samples.get(i).block())
                    .isEqualTo(samples.get(i).sent());
    }

    private static Map<BlockVec, CompoundBinaryTag> sent(InstanceContainer instance) {
        Chunk chunk = instance.loadChunk(0, 0).join();
        return BlockEntityViewer.sent(List.of(chunk));
    }

    private Path store(List<Sample> samples) throws IOException {
        ChunkEdit.Builder edit = ChunkEdit.builder();
        for (int i = 0; i < samples.size(); i++) {
            Sample sample = samples.get(i);
            edit.block(
                    cell(i),
                    BlockState.AIR,
                    BlockState.parse(sample.block()),
                    null,
                    BlockEntity.of(sample.id(), sample.stored()));
        }
        Path world = data.resolve("worlds/old");
        Terrain.write(
                world,
                1,
                pos -> pos.equals(new ChunkPos(0, 0)) ? Terrain.flat(pos).with(edit.build()) : Terrain.flat(pos));
        return world;
    }

    private static BlockVec at(int index) {
        return new BlockVec(index & 15, index >> 8, (index >> 4) & 15);
    }

    private static int cell(int index) {
        return Cells.block(at(index).blockX(), at(index).blockY(), at(index).blockZ());
    }

    private static List<Sample> samples() {
        try (var in = BlockEntityPacketTest.class.getResourceAsStream("block-entities.txt")) {
            List<String> lines = new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .toList();
            List<Sample> samples = new ArrayList<>();
            for (int i = 0; i < lines.size(); i += 3) {
                String[] names = lines.get(i).split(" ", -1);
                String sent = lines.get(lines.get(i + 2).equals("=") ? i + 1 : i + 2);
                samples.add(new Sample(names[0], names[1], nbt(lines.get(i + 1)), nbt(sent)));
            }
            return samples;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static CompoundBinaryTag nbt(String text) {
        try {
            return TagStringIO.tagStringIO().asCompound(text);
        } catch (IOException e) {
            throw new UncheckedIOException(text, e);
        }
    }
}
