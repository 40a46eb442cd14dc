package dev.chunkyard.cli;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.BinaryTagIO;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.TagStringIO;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an export shows the game, and that importing it gives the world back. */
class RoundTripTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final String SETTINGS = "data/minecraft/world_gen_settings.dat";

    @TempDir
    Path temp;

    private WorldCommands cli;
    private Path in;
    private Path out;

    @BeforeEach
    void start() throws IOException {
        cli = new WorldCommands(temp.resolve("data"));
        in = temp.resolve("in");
        out = temp.resolve("out");
    }

    @AfterEach
    void stop() throws IOException {
        await().untilAsserted(() -> assertThat(temp.resolve("data/staging")).isEmptyDirectory());
        cli.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"out", "out.zip"})
    void anEmptyWorldComesBackEmpty(String target) throws IOException {
        cli.succeed("create", "w");
        cli.succeed("export", "w", temp.resolve(target));
        cli.succeed("import", temp.resolve(target), "--name", "again");

        assertThat(WorldCommands.files(stored("again"))).containsOnlyKeys("chunkyard.json");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{motd:hi}", "{motd:hi,Data:7}", "{Data:{mine:1b}}"})
    void aWorldOfTagsAloneComesBackWithJustThose(String tags) throws IOException {
        writeNbt(in.resolve("level.dat"), nbt(tags));
        cli.succeed("import", in, "--name", "w");
        exportAndImport();

        assertThat(level(out).getCompound("Data").getInt("version")).isEqualTo(19133);
        assertThat(level(stored("again"))).isEqualTo(nbt(tags));
    }

    @Test
    void skiesAndEmptyDimensionsSurvive() throws IOException {
        var sky = Map.of("minecraft:the_end", false, "my:void", false, "my:air", true, "minecraft:the_nether", true);
        try (var staged = cli.server.group().staging().folders().newFolder()) {
            Terrain.write(staged.path().resolve("dimensions/my/air"), 0, Terrain::flat);
            Terrain.write(staged.path().resolve("DIM1"), 0, Terrain::flat);
            assertThat(cli.server.group().admin().publish(staged, "w", sky)).isTrue();
        }
        cli.succeed("snapshot", "create", "w", "s");
        exportAndImport();
        cli.succeed("export", "w", temp.resolve("s.zip"), "--snapshot", "s");
        cli.succeed("import", temp.resolve("s.zip"), "--name", "other", "--sky", "my:void=true");

        try (World again = cli.server.group().catalogue().open("again")) {
            assertThat(again.notes().sky()).isEqualTo(sky);
        }
        assertThat(cli.succeed("inspect", "other")).contains("my:void, with sky", "the_end, without sky");
        assertThat(cli.succeed("find", "again", "stone", "--dimension", "my:void"))
                .isEmpty();
    }

    @Test
    void theGameGetsSettingsInTheFormOfEachLayout() throws IOException {
        cli.succeed("create", "w");
        cli.edit("w", ORIGIN, _ -> Terrain.flat(ORIGIN));
        cli.succeed("export", "w", out);
        cli.succeed("export", "w", temp.resolve("classic"), "--layout", "classic");

        // From 4772 on the game reads dimensions/ alone, and below it first moves region/ there.
        CompoundBinaryTag modern = level(out).getCompound("Data");
        CompoundBinaryTag classic = level(temp.resolve("classic")).getCompound("Data");
        assertThat(out.resolve("dimensions/minecraft/overworld/region/r.0.0.mca"))
                .exists();
        assertThat(modern.getInt("DataVersion")).isGreaterThan(4772);
        assertThat(classic.getInt("DataVersion")).isBetween(2860, 4771);
        for (CompoundBinaryTag data : List.of(modern, classic)) {
            assertThat(data.getInt("version")).isEqualTo(19133);
            assertThat(data.getString("LevelName")).isEqualTo("w");
            assertThat(data.getCompound("Version").getInt("Id"))
                    .isEqualTo(Terrain.flat(ORIGIN).dataVersion());
        }
        for (CompoundBinaryTag settings :
                List.of(readNbt(out.resolve(SETTINGS)).getCompound("data"), classic.getCompound("WorldGenSettings"))) {
            assertThat(settings.keySet()).contains("seed");
            CompoundBinaryTag overworld = settings.getCompound("dimensions").getCompound("minecraft:overworld");
            assertThat(overworld.getString("type")).isEqualTo("minecraft:overworld");
            assertThat(overworld.getCompound("generator").getString("type")).isEqualTo("minecraft:flat");
        }
    }

    @Test
    void tagsFollowMinestomsEditsToAnExportAndOutliveTheGames() throws IOException {
        writeNbt(in.resolve("level.dat"), nbt("{motd:hi,old:1}"));
        cli.succeed("import", in, "--name", "w");
        cli.succeed("export", "w", out);

        writeNbt(out.resolve("level.dat"), level(out).remove("old").putInt("new", 2));
        cli.succeed("import", out, "--name", "minestom");
        assertThat(level(stored("minestom"))).isEqualTo(nbt("{motd:hi,new:2}"));

        writeNbt(out.resolve("level.dat"), nbt("{Data:{version:19133,Time:5L}}"));
        cli.succeed("import", out, "--name", "game");
        assertThat(level(stored("game"))).isEqualTo(nbt("{motd:hi,old:1,Data:{version:19133,Time:5L}}"));

        cli.succeed("export", "game", temp.resolve("kept"));
        assertThat(temp.resolve("kept/level.dat"))
                .hasSameBinaryContentAs(stored("game").resolve("level.dat"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1_200_000})
    void theGameSeesItsOwnIdsAndAnImportRestoresTheHandlers(int padding) throws IOException {
        byte[] noise = new byte[padding];
        new Random(1).nextBytes(noise);
        List<BlockEntity> entities = List.of(
                BlockEntity.of("shop:till", nbt("{Items:[{id:diamond}]}").putByteArray("noise", noise)),
                BlockEntity.of("minecraft:my_chest", nbt("{components:{}}")),
                BlockEntity.of("shop:a", nbt("{components:{'minecraft:custom_data':{a:1}}}")),
                BlockEntity.of("shop:b", nbt("{components:3}")),
                BlockEntity.of("minecraft:chest", nbt("{a:1}")),
                BlockEntity.of(null, nbt("{a:1}")),
                BlockEntity.of("shop:floor", nbt("{a:1}")));
        var edit = ChunkEdit.builder().tag("owner", null, Nbt.of(nbt("{name:Ada}")));
        for (int x = 0; x < entities.size(); x++) {
            BlockState block = BlockState.parse(x < 6 ? "chest" : "stone");
            edit.block(Cells.block(x, 5, 0), BlockState.AIR, block, null, entities.get(x));
        }
        ChunkData chunk = Terrain.flat(ORIGIN).with(edit.build());
        PlainAnvil.write(in.resolve("region"), ORIGIN, ChunkEncoder.encode(chunk, null));
        cli.succeed("import", in, "--name", "w");
        cli.succeed("snapshot", "create", "w", "s");
        var before = WorldCommands.files(temp.resolve("data/snapshots"));
        exportAndImport("--snapshot", "s");

        Map<Integer, CompoundBinaryTag> exported = blockEntities(out);
        for (int x = 0; x < 6; x++) assertThat(exported.get(x).getString("id")).isEqualTo("minecraft:chest");
        assertThat(exported.get(0).getList("Items").size()).isOne();
        assertThat(WorldCommands.files(temp.resolve("data/snapshots"))).isEqualTo(before);
        for (String world : List.of("w", "again")) {
            ChunkData back = PlainAnvil.finished(stored(world).resolve("region"), true)
                    .get(ORIGIN)
                    .chunk();
            assertThat(back.entities()).isEqualTo(chunk.entities());
            assertThat(back.tags()).isEqualTo(chunk.tags());
        }
    }

    @Test
    void aChestThatMinestomSavedWithoutAnIdGetsOneForTheGame() throws IOException {
        ChunkData chunk = Terrain.flat(ORIGIN)
                .with(ChunkEdit.builder()
                        .block(0, BlockState.AIR, BlockState.parse("chest"))
                        .build());
        CompoundBinaryTag bare = nbt("{x:0,y:0,z:0,Items:[{id:diamond}]}");
        CompoundBinaryTag tree = PlainAnvil.tree(ChunkEncoder.encode(chunk, null))
                .put("block_entities", ListBinaryTag.from(List.of(bare)));
        PlainAnvil.write(in.resolve("region"), ORIGIN, PlainAnvil.payload(tree, Compression.ZLIB));
        cli.succeed("import", in, "--name", "w");
        exportAndImport();

        assertThat(blockEntities(out).get(0).getString("id")).isEqualTo("minecraft:chest");
        assertThat(blockEntities(stored("again")).get(0)).isEqualTo(bare);
    }

    @Test
    void theGameIsToldToFindThePointsOfInterestOfEditedChunksAgain() throws IOException {
        String poi = "{DataVersion:3837,Sections:{'0':{Valid:%s,Records:[{type:home,free_tickets:0,pos:[I;1,2,3]}]}}}";
        ChunkPos untouched = new ChunkPos(1, 0);
        Terrain.write(in, 1, Terrain::flat);
        for (ChunkPos pos : List.of(ORIGIN, untouched))
            PlainAnvil.write(in.resolve("poi"), pos, PlainAnvil.payload(nbt(poi.formatted("1b")), Compression.ZLIB));
        cli.succeed("import", in, "--name", "w");
        cli.set("w", 4, 2, 3, "lectern");
        cli.set("w", -4, 2, 3, "lectern");
        cli.succeed("export", "w", out);

        var exported = PlainAnvil.read(out.resolve("poi"));
        assertThat(exported).containsOnlyKeys(ORIGIN, untouched);
        assertThat(PlainAnvil.tree(exported.get(ORIGIN))).isEqualTo(nbt(poi.formatted("0b")));
        assertThat(PlainAnvil.tree(exported.get(untouched))).isEqualTo(nbt(poi.formatted("1b")));
    }

    @Test
    void aServerThatIsLowOnDiskStillExports() throws IOException {
        BlockEntity till = BlockEntity.of("shop:till", nbt("{}"));
        ChunkData chunk = Terrain.flat(ORIGIN)
                .with(ChunkEdit.builder()
                        .block(0, BlockState.AIR, BlockState.parse("chest"), null, till)
                        .build());
        PlainAnvil.write(in.resolve("region"), ORIGIN, ChunkEncoder.encode(chunk, null));
        try (TestServer roomy = new TestServer(temp.resolve("low"))) {
            assertThat(roomy.run("import", in, "--name", "w").exit()).isZero();
        }
        try (TestServer low = new TestServer(temp.resolve("low"), "disk-reserve", "100000GiB")) {
            assertThat(low.run("export", "w", out).out()).contains("Exported", "the game may drop");
        }
        assertThat(blockEntities(out).get(0).getString("id")).isEqualTo("shop:till");
    }

    @Test
    void everyDimensionThatNeedsASkyIsNamedAtOnce() throws IOException {
        for (String name : List.of("a", "b", "c")) Terrain.write(in.resolve("dimensions/my/" + name), 0, Terrain::flat);

        assertThat(cli.fail(Exit.REFUSED, "import", in, "--name", "w", "--sky", "my:b=true"))
                .contains("--sky my:a=true", "--sky my:c=true")
                .doesNotContain("my:b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{", "{format:2,sky:{}}", "{format:1}", "{format:1,sky:{'../x':true}}"})
    void aManifestThatCannotBeReadIsRefusedByName(String text) throws IOException {
        Files.writeString(Terrain.write(in, 0, Terrain::flat).resolve("chunkyard-export.json"), text);

        assertThat(cli.fail(Exit.REFUSED, "import", in, "--name", "w")).contains("chunkyard-export.json");
    }

    @Test
    void inspectAndFindReportWhatTheyCanAndFailOverDamage() throws IOException {
        Terrain.write(in, 0, Terrain::flat);
        PlainAnvil.write(in.resolve("region"), new ChunkPos(9, 9), new Payload(Compression.ZLIB, new byte[40]));
        cli.succeed("import", in, "--name", "w");
        cli.set("w", 1, 2, 3, "beacon");

        assertThat(List.of(cli.run("inspect", "w"), cli.run("find", "w", "beacon")))
                .allSatisfy(result -> {
                    assertThat(result.exit()).isEqualTo(7);
                    assertThat(result.out()).containsAnyOf("1 damaged", "1 2 3 minecraft:beacon");
                });
        assertThat(cli.fail(Exit.DAMAGED, "inspect", "w", "--chunk", "9,9")).contains("is damaged");
        cli.succeed("find", "w", "beacon", "--area", "0,0,0:9,9,9");
    }

    @Test
    void aDimensionThatIsNeitherVanillaNorInTheWorldIsRefusedWithThoseThatAre() throws IOException {
        Terrain.write(in.resolve("dimensions/my/caves"), 0, Terrain::flat);
        cli.succeed("import", in, "--name", "w", "--sky", "my:caves=false");
        cli.succeed("snapshot", "create", "w", "s");

        for (String command :
                List.of("inspect w --chunk 0,0", "find w stone", "relight w", "rollback w --to s --yes")) {
            assertThat(cli.fail(Exit.NOT_FOUND, (Object[]) (command + " --dimension nether").split(" ", -1)))
                    .contains("minecraft:nether", "minecraft:the_nether", "my:caves");
        }
        cli.succeed("find", "w", "stone", "--dimension", "the_end");
        Path lone = Terrain.write(temp.resolve("lone"), 0, Terrain::flat);
        assertThat(cli.fail(Exit.USAGE, "import", lone, "--name", "x", "--dimension", "nether"))
                .contains("minecraft:the_nether");
    }

    private void exportAndImport(String... options) {
        List<Object> line = new ArrayList<>(List.of("export", "w", out));
        line.addAll(List.of(options));
        cli.succeed(line.toArray());
        cli.succeed("import", out, "--name", "again");
    }

    private Path stored(String world) {
        return temp.resolve("data/worlds").resolve(world);
    }

    /** Those of the first chunk, by x. */
    private static Map<Integer, CompoundBinaryTag> blockEntities(Path world) throws IOException {
        Map<Integer, CompoundBinaryTag> entities = new HashMap<>();
        Payload chunk = requireNonNull(PlainAnvil.read(world.resolve("region")).get(ORIGIN));
        for (BinaryTag tag : PlainAnvil.tree(chunk).getList("block_entities")) {
            if (tag instanceof CompoundBinaryTag entity) entities.put(entity.getInt("x"), entity);
        }
        return entities;
    }

    private static CompoundBinaryTag nbt(String text) throws IOException {
        return TagStringIO.tagStringIO().asCompound(text);
    }

    private static CompoundBinaryTag level(Path world) throws IOException {
        return readNbt(world.resolve("level.dat"));
    }

    private static CompoundBinaryTag readNbt(Path file) throws IOException {
        return BinaryTagIO.reader().read(file, BinaryTagIO.Compression.GZIP);
    }

    private static void writeNbt(Path file, CompoundBinaryTag tag) throws IOException {
        Files.createDirectories(file.getParent());
        BinaryTagIO.writer().write(tag, file, BinaryTagIO.Compression.GZIP);
    }
}
