package dev.chunkyard.polar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.cli.Main;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.polar.Polar;
import dev.chunkyard.format.polar.PolarReader;
import dev.chunkyard.format.polar.PolarWriter;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.world.Settings;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import net.hollowcube.polar.PolarChunk;
import net.hollowcube.polar.PolarLoader;
import net.hollowcube.polar.PolarSection;
import net.hollowcube.polar.PolarWorld;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds `chunkyard import` and `chunkyard export` against Polar's own library. */
class PolarLibraryTest {
    @TempDir
    static Path folder;

    private static ChunkyardServer server;
    private static int worlds;

    private final Map<String, Integer> blockIds = new HashMap<>();
    private final Map<String, Integer> biomeIds = new HashMap<>();

    @BeforeAll
    static void start() throws IOException {
        if (MinecraftServer.process() == null) MinecraftServer.init();
        Settings usual = Settings.defaults();
        var unpaced = new Settings(
                2, usual.cacheBytes(), 256, usual.checkpointInterval(), usual.journalBytes(), 0, 1, usual.idleWorld());
        server = ChunkyardServer.local(new LocalDisk(), folder.resolve("data"), 0, unpaced);
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({
        "polar-hub, hcspawn.polar, 8688",
        "polar-lobby, emclobby.polar, 5985",
        "polar-arenas, castle/map.polar, 197",
        "polar-arenas, city/map.polar, 29"
    })
    void aRealMapComesBackTheSame(String folder, String name, int chunks) throws IOException {
        assertThat(roundTrip(real(folder, name)).chunks()).hasSize(chunks);
    }

    @Test
    void aRealFailedDownloadIsRefused() throws IOException {
        byte[] file = real("polar-arenas", "deepdark/map.polar");
        assertThatThrownBy(() -> roundTrip(file))
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll("Unauthorized", "failed download");
    }

    @ParameterizedTest
    @CsvSource({"1, 3337", "2, 3465", "3, 3465", "4, 3578", "5, 3700", "6, 4189", "7, 4189"})
    void aMapOfEachVersionComesBackTheSame(int version, int dataVersion) throws IOException {
        assertThat(roundTrip(GeneratedMap.file(version, true)).dataVersion()).isEqualTo(dataVersion);
        assertThat(readByBoth(GeneratedMap.file(version, false)).chunks()).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void polarsLoadersShowAWrittenMapLit(boolean streaming) throws IOException {
        ChunkPos pos = new ChunkPos(-1, 2);
        ChunkData hills = Terrain.hills(pos);
        ChunkLight light = ReferenceLight.compute(Map.of(pos, hills), true).get(pos);
        var file = new ByteArrayOutputStream();
        try (var writer = new PolarWriter(-4, 20, Map.of())) {
            writer.add(hills, light);
            assertThat(writer.finish(file)).isEmpty();
        }
        var in = new ByteArrayInputStream(file.toByteArray());
        InstanceContainer instance = MinecraftServer.getInstanceManager().createInstanceContainer();
        try {
            if (streaming)
                PolarLoader.streamLoad(instance, Channels.newChannel(in), file.size(), null, null, true)
                        .join();
            else instance.setChunkLoader(new PolarLoader(in));
            Chunk chunk = instance.loadChunk(pos.x(), pos.z()).join();
            for (int y = -4; y < 20; y++) {
                var section = chunk.getSection(y);
                int[] expected = new int[4096], shown = new int[4096];
                for (int i = 0; i < 4096; i++) {
                    int cell = y * 4096 + i, x = i & 15, up = i >> 8, z = (i >> 4) & 15;
                    expected[i] = (blockId(hills.block(cell).toString()) << 8)
                            | (light.skyAt(cell) << 4)
                            | light.blockAt(cell);
                    shown[i] = (section.blockPalette().get(x, up, z) << 8)
                            | (section.skyLight().getLevel(x, up, z) << 4)
                            | section.blockLight().getLevel(x, up, z);
                }
                assertArrayEquals(expected, shown, "section " + y);
            }
            assertThat(chunk.getSection(19).skyLight().getLevel(0, 0, 0)).isEqualTo(15);
        } finally {
            MinecraftServer.getInstanceManager().unregisterInstance(instance);
        }
    }

    private PolarWorld roundTrip(byte[] file) throws IOException {
        String world = "map" + ++worlds;
        Path written = folder.resolve(world + "-back.polar");
        run("import", Files.write(folder.resolve(world + ".polar"), file).toString(), "--name", world);
        assertThat(run("export", world, written.toString())).doesNotContain("Left out", "without light");
        PolarWorld original = readByBoth(file);
        PolarWorld back = net.hollowcube.polar.PolarReader.read(Files.readAllBytes(written));
        assertThat(back.version()).isEqualTo(PolarWorld.LATEST_VERSION);
        if (original.version() >= 6) assertThat(back.dataVersion()).isEqualTo(original.dataVersion());
        assertThat(back.minSection()).isEqualTo(original.minSection());
        assertThat(back.maxSection()).isEqualTo(original.maxSection());
        assertThat(back.userData()).isEqualTo(original.userData());
        assertThat(back.chunks().size()).isEqualTo(original.chunks().size());
        for (PolarChunk expected : original.chunks()) {
            PolarChunk actual = back.chunkAt(expected.x(), expected.z());
            for (int i = 0; i < expected.sections().length; i++) {
                Supplier<String> where = () -> "written chunk " + expected.x() + "," + expected.z();
                assertArrayEquals(blocks(expected.sections()[i]), blocks(actual.sections()[i]), where);
                assertArrayEquals(biomes(expected.sections()[i]), biomes(actual.sections()[i]), where);
            }
            assertThat(entities(actual)).isEqualTo(entities(expected));
            assertThat(actual.userData()).isEqualTo(expected.userData());
        }
        return back;
    }

    private PolarWorld readByBoth(byte[] file) throws IOException {
        PolarWorld original = net.hollowcube.polar.PolarReader.read(file);
        try (var reader = PolarReader.open(new ByteArrayInputStream(file))) {
            assertThat(userData(reader.worldTags())).isEqualTo(original.userData());
            for (ChunkData chunk; (chunk = reader.next()) != null; )
                assertRead(original.chunkAt(chunk.pos().x(), chunk.pos().z()), chunk);
        }
        return original;
    }

    private static String run(String... command) throws IOException {
        StringWriter said = new StringWriter();
        String[] line = Stream.concat(Stream.of(command), Stream.of("--server", server.address()))
                .toArray(String[]::new);
        if (Main.run(new PrintWriter(said), new PrintWriter(said), line) != 0) throw new IOException(said.toString());
        return said.toString();
    }

    private void assertRead(PolarChunk expected, ChunkData chunk) {
        Supplier<String> where = () -> "read chunk " + chunk.pos();
        for (int i = 0; i < expected.sections().length; i++) {
            var section = chunk.sections().get(i);
            assertArrayEquals(blocks(expected.sections()[i]), cells(section.blocks(), this::blockId), where);
            assertArrayEquals(biomes(expected.sections()[i]), cells(section.biomes(), this::biomeId), where);
        }
        Map<Integer, List<Object>> entities = new HashMap<>();
        chunk.entities().forEach((cell, entity) -> {
            var data = CompoundBinaryTag.builder();
            for (var tag : (CompoundBinaryTag) entity.data().parse())
                data.put(tag.getKey().replaceFirst("^chunkyard:", ""), tag.getValue());
            entities.put(cell, Arrays.asList(entity.handler(), data.build()));
        });
        assertThat(entities).isEqualTo(entities(expected));
        assertThat(userData(chunk.tags())).isEqualTo(expected.userData());
    }

    private int[] blocks(PolarSection section) {
        return section.isEmpty()
                ? new int[] {blockId("air")}
                : cells(section.blockPalette(), section::blockData, this::blockId);
    }

    private int[] biomes(PolarSection section) {
        return section.isEmpty()
                ? new int[] {biomeId("plains")}
                : cells(section.biomePalette(), section::biomeData, this::biomeId);
    }

    private static int[] cells(Paletted<?> cells, ToIntFunction<String> id) {
        return cells(
                cells.palette().stream().map(Object::toString).toArray(String[]::new),
                () -> {
                    int[] indices = new int[cells.cells()];
                    Arrays.setAll(indices, cells::indexAt);
                    return indices;
                },
                id);
    }

    /** Every cell's id, or just one if they are all the same. */
    private static int[] cells(String[] palette, Supplier<int[]> indices, ToIntFunction<String> id) {
        if (palette.length == 1) return new int[] {id.applyAsInt(palette[0])};
        int[] ids = Arrays.stream(palette).mapToInt(id).toArray();
        int[] cells = indices.get().clone();
        boolean same = true;
        for (int i = 0; i < cells.length; i++) {
            cells[i] = ids[cells[i]];
            same &= cells[i] == cells[0];
        }
        return same ? new int[] {cells[0]} : cells;
    }

    /** Minestom's id, after the one rename that Polar's library lacks. */
    private int blockId(String text) {
        return blockIds.computeIfAbsent(
                text,
                _ -> Objects.requireNonNull(
                                Block.fromState(text.replaceFirst("^(minecraft:)?chain\\b", "iron_chain")), text)
                        .stateId());
    }

    private int biomeId(String name) {
        return biomeIds.computeIfAbsent(name.contains(":") ? name : "minecraft:" + name, _ -> biomeIds.size());
    }

    private static Map<Integer, List<Object>> entities(PolarChunk chunk) {
        Map<Integer, List<Object>> entities = new HashMap<>();
        for (var entity : chunk.blockEntities()) {
            entities.put(
                    Cells.block(entity.x(), entity.y(), entity.z()),
                    Arrays.asList(entity.id(), Objects.requireNonNullElse(entity.data(), CompoundBinaryTag.empty())));
        }
        return entities;
    }

    private static byte[] userData(Map<String, Nbt> tags) {
        return tags.isEmpty()
                ? new byte[0]
                : ((ByteArrayBinaryTag) tags.get(Polar.USER_DATA).parse()).value();
    }

    private static byte[] real(String folder, String name) throws IOException {
        Path world = TestWorlds.find(folder).orElse(null);
        assumeTrue(world != null, "needs CHUNKYARD_TEST_WORLDS");
        return Files.readAllBytes(world.resolve(name));
    }
}
