package dev.chunkyard.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.gson.JsonObject;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImportExportTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final String GENERATORS = "data/minecraft/world_gen_settings.dat";

    @TempDir
    Path temp;

    private WorldCommands cli;

    @BeforeEach
    void start() throws IOException {
        cli = new WorldCommands(temp.resolve("data"));
    }

    @AfterEach
    void stop() throws IOException {
        await().untilAsserted(() -> assertThat(temp.resolve("data/staging")).isEmptyDirectory());
        cli.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "overworld-1.20.5",
                "overworld-1.21.8",
                "nether-1.21.8",
                "allblocks-1.20.5",
                "lobby-26.1.2",
                "lobby-1.18.2",
                "unlit-1.21.11",
                "lz4-1.21.11"
            })
    void aRealWorldComesBackAsItWentIn(String name) throws IOException {
        Path source = real(name);
        var before = WorldCommands.files(source);
        Path zip = WorldCommands.zip(temp.resolve("w.zip"), UTF_8, before, path -> "My World/" + path);
        for (Path from : List.of(source, zip)) {
            String world = from.equals(zip) ? "zipped" : "plain";
            JsonObject report = dimension(cli.json("import", from, "--name", world), 0);
            assertThat(report.get("hasSky").getAsBoolean()).isEqualTo(!name.startsWith("nether"));
            assertThat(report.get("damaged").getAsInt()).isZero();
            cli.succeed("export", world, temp.resolve(world));
            assertSameWorld(source, temp.resolve(world));
        }
        assertThat(WorldCommands.files(source)).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"legacy-1.12.2", "legacy-1.16.5"})
    void aWorldFromBefore118IsRefusedWithTheWayToConvertIt(String name) throws IOException {
        Path zip = WorldCommands.zip(temp.resolve("w.zip"), UTF_8, WorldCommands.files(real(name)), path -> path);
        for (Path from : List.of(real(name), zip))
            assertThat(refusal(from)).contains("before Minecraft 1.18", "--forceUpgrade");
    }

    @Test
    void anUnlitWorldIsLitAndKeepsItsSideFiles() throws IOException {
        Path source = Terrain.write(temp.resolve("in"), 1, Terrain::hills);
        Files.write(
                source.resolve("level.dat"),
                TagFile.encode(Map.of("motd", Nbt.of(StringBinaryTag.stringBinaryTag("hi")))));
        write(source.resolve("entities/r.0.0.mca"), "");
        write(source.resolve("datapacks/my pack/pack.mcmeta"), "{}");

        assertThat(cli.succeed("import", source, "--name", "w")).contains("9 finished (9 unlit", "y -64 to 319");
        cli.succeed("export", "w", Files.createDirectory(temp.resolve("out")));

        assertSameWorld(source, temp.resolve("out"));
        assertThat(PlainAnvil.finished(temp.resolve("out/region"), true).values())
                .hasSize(9)
                .allSatisfy(chunk ->
                        assertThat(chunk.light().skyAt(Cells.block(0, 100, 0))).isEqualTo(15));
        assertThat(temp.resolve("out/region/r.0.0.mca")).isWritable();
    }

    @Test
    void aDryRunCountsAndMakesNoWorld() throws IOException {
        Path source = flat("in");
        Path regions = source.resolve("region");
        ChunkData modded = Terrain.flat(new ChunkPos(1, 0))
                .with(ChunkEdit.builder()
                        .block(0, BlockState.AIR, BlockState.parse("create:cog"))
                        .build());
        PlainAnvil.write(regions, modded.pos(), ChunkEncoder.encode(modded, null));
        PlainAnvil.write(regions, new ChunkPos(2, 0), new Payload(Compression.ZLIB, new byte[40]));
        CompoundBinaryTag tree = PlainAnvil.tree(ChunkEncoder.encode(Terrain.flat(new ChunkPos(3, 0)), null));
        PlainAnvil.write(
                regions,
                new ChunkPos(3, 0),
                PlainAnvil.payload(tree.putString("Status", "minecraft:noise"), Compression.GZIP));
        PlainAnvil.write(
                regions, new ChunkPos(4, 0), PlainAnvil.payload(tree.putInt("DataVersion", 2586), Compression.NONE));

        assertThat(cli.succeed("import", source, "--name", "w", "--dry-run"))
                .contains(
                        "2 finished (2 unlit, 0 mixed), 1 unfinished, 1 damaged, 1 too old",
                        "create:cog in 1 chunk",
                        "2586 in 1 chunk",
                        "chunk 2,0: ",
                        "--forceUpgrade");
        assertThat(temp.resolve("data/worlds")).isEmptyDirectory();
    }

    @Test
    void aZipMayBeWrappedLitteredAndMadeOnWindows() throws IOException {
        var files = WorldCommands.files(flat("in"));
        files.put("session.lock", ByteBuffer.allocate(3));
        files.put(".DS_Store", ByteBuffer.allocate(3));
        files.put("__MACOSX/region/r.5.5.mca", ByteBuffer.allocate(3));
        files.put("region/._r.0.0.mca", ByteBuffer.allocate(3));
        for (Charset names : List.of(UTF_8, Charset.forName("IBM850"))) {
            Path zip = WorldCommands.zip(
                    temp.resolve(names + ".ZIP"),
                    names,
                    files,
                    path -> ("saves/Château d'été/" + path).replace('/', '\\'));
            cli.succeed("import", zip, "--name", names);
            assertThat(stored(names.name())).containsExactly("chunkyard.json", "region/r.0.0.mca");
        }
    }

    @Test
    void regionFilesMayLieInAnyFolderAndBeAnyDimension() throws IOException {
        Path regions = flat("in").resolve("region");
        cli.succeed("import", regions, "--name", "bare");
        cli.succeed(
                "import", Files.move(regions, temp.resolve("my regions")), "--name", "end", "--dimension", "the_end");
        cli.succeed(
                "import",
                WorldCommands.zip(
                        temp.resolve("w.zip"), UTF_8, WorldCommands.files(temp.resolve("my regions")), path -> path),
                "--name",
                "zipped");

        assertThat(stored("bare")).contains("region/r.0.0.mca");
        assertThat(stored("zipped")).contains("region/r.0.0.mca");
        assertThat(stored("end")).containsExactly("DIM1/region/r.0.0.mca", "chunkyard.json");
    }

    @Test
    void regionFilesThatNoDimensionHasAreReported() throws IOException {
        flat("in/DIM7");
        assertThat(cli.succeed("import", flat("in"), "--name", "w"))
                .contains("kept but not served", "DIM7/region/r.0.0.mca");
    }

    @Test
    void bukkitsThreeFoldersBecomeOneWorld() throws IOException {
        flat("server/world");
        flat("server/world_nether/DIM-1");
        flat("server/world_the_end/DIM1");
        write(temp.resolve("server/world_nether/level.dat"), "the nether's own");
        write(temp.resolve("server/server.properties"), "");
        Path zip = WorldCommands.zip(
                temp.resolve("w.zip"), UTF_8, WorldCommands.files(temp.resolve("server")), path -> path);

        for (Path from : List.of(temp.resolve("server"), temp.resolve("server/world"), zip)) {
            String name = from.getFileName().toString();
            assertThat(cli.succeed("import", from, "--name", name))
                    .contains("the_nether, without sky", "Took minecraft:the_end from");
            assertThat(stored(name))
                    .containsExactly(
                            "DIM-1/region/r.0.0.mca", "DIM1/region/r.0.0.mca", "chunkyard.json", "region/r.0.0.mca");
        }
    }

    @Test
    void whatLiesBesideTheWorldIsReportedAsLeftOut() throws IOException {
        flat("server/world");
        flat("server/world_nether/DIM-1");
        write(temp.resolve("server/world_nether/level.dat"), "the nether's own");
        assertThat(cli.succeed("import", temp.resolve("server/world"), "--name", "bukkit"))
                .contains("left out", "'world_nether/level.dat'");

        flat("mine/backup");
        write(temp.resolve("mine/about.txt"), "");
        Files.move(flat("in").resolve("region"), temp.resolve("mine/regions"));
        assertThat(cli.succeed("import", temp.resolve("mine"), "--name", "loose"))
                .contains("left out", "'mine/regions/r.0.0.mca'");

        write(flat("clean").resolve("session.lock"), "");
        assertThat(cli.succeed("import", temp.resolve("clean"), "--name", "clean"))
                .doesNotContain("Note");
    }

    @Test
    void aFolderThatAServerKeepsComesWithAWarning() throws IOException {
        cli.succeed("import", flat("in"), "--name", "w");
        assertThat(cli.succeed("import", temp.resolve("data/worlds/w"), "--name", "copy"))
                .contains("journal", "chunkyard export");
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void linksThatGoRoundOrLieInLitterDoNotStopAnImport() throws IOException {
        Path source = flat("in");
        Files.createSymbolicLink(source.resolve("current"), source);
        Files.createSymbolicLink(Files.createDirectory(source.resolve(".git")).resolve("hook"), Path.of("nowhere"));
        write(source.resolve("lost+found/#12"), "x");

        cli.succeed("import", source, "--name", "w");
        assertThat(stored("w")).containsExactly("chunkyard.json", "region/r.0.0.mca");
    }

    @Test
    void anExportMayFillTheTopOfAFreshDisk() throws IOException {
        cli.succeed("import", flat("in"), "--name", "w");
        Files.createDirectories(temp.resolve("disk/lost+found"));

        cli.succeed("export", "w", temp.resolve("disk"));
        assertThat(temp.resolve("disk").toFile().list())
                .containsExactlyInAnyOrder("lost+found", "region", "level.dat", "chunkyard-export.json");
    }

    @Test
    void anExportThatHoldsDamageIsKeptButDoesNotPassForGood() throws IOException {
        PlainAnvil.write(flat("in").resolve("region"), new ChunkPos(9, 9), new Payload(Compression.ZLIB, new byte[40]));
        cli.succeed("import", temp.resolve("in"), "--name", "w");

        assertThat(cli.fail(Exit.DAMAGED, "export", "w", temp.resolve("out"))).contains("1 chunk");
        assertThat(temp.resolve("out/region/r.0.0.mca")).isNotEmptyFile();
    }

    @Test
    void whatTheFilesDoNotSayIsAskedForByOption() throws IOException {
        flat("saves/one");
        flat("saves/two/dimensions/my/caves");
        assertThat(refusal(temp.resolve("saves"))).contains("several worlds", "saves/one", "--folder");
        assertThat(refusal(temp.resolve("saves/two"))).contains("--sky my:caves=true");

        assertThat(cli.succeed(
                        "import", temp.resolve("saves"), "--name", "w", "--folder", "two", "--sky", "my:caves=false"))
                .contains("my:caves, without sky");
        assertThat(cli.succeed("inspect", "w")).contains("my:caves, without sky", "0 unlit");
    }

    @Test
    void aSkyThatTheStoredLightLacksIsComputed() throws IOException {
        cli.succeed("import", flat("in"), "--name", "dark", "--sky", "overworld=no");
        cli.succeed("export", "dark", temp.resolve("dark"));
        assertThat(cli.succeed("import", temp.resolve("dark"), "--name", "same"))
                .contains("without sky");

        cli.succeed("import", temp.resolve("dark"), "--name", "bright", "--sky", "overworld=yes");
        assertThat(PlainAnvil.finished(temp.resolve("data/worlds/bright/region"), true)
                        .get(ORIGIN)
                        .storesSky())
                .isTrue();
    }

    @Test
    void whatIsNoJavaWorldIsRefusedByName() throws IOException {
        write(temp.resolve("bedrock/db/000005.ldb"), "x");
        write(temp.resolve("beta/region/r.0.0.mcr"), "x");
        write(temp.resolve("photos/cat.png"), "x");
        write(temp.resolve("junk/region/r.0.0.mca"), "x");
        write(flat("level").resolve("level.dat"), "x");
        flat("both/dimensions/minecraft/overworld");

        assertThat(refusal(temp.resolve("bedrock"))).contains("Bedrock", "convert");
        assertThat(refusal(temp.resolve("beta"))).contains("McRegion");
        assertThat(refusal(temp.resolve("photos"))).contains("no region files");
        assertThat(refusal(temp.resolve("photos/cat.png"))).contains("neither a folder nor a zip");
        assertThat(refusal(write(temp.resolve("lobby.slime"), "x"))).contains("copyFrom");
        assertThat(refusal(temp.resolve("junk"))).contains("all its chunks are damaged");
        assertThat(refusal(temp.resolve("level"))).contains("level.dat_old");
        assertThat(refusal(flat("both"))).contains("both region and dimensions");
        assertThat(cli.fail(Exit.NOT_FOUND, "import", temp.resolve("nowhere"), "--name", "w"))
                .contains("nowhere");
    }

    @Test
    void aZipCannotEscapeInflateWithoutBoundOrBeDamagedUnnoticed() throws IOException {
        var files = WorldCommands.files(flat("in"));
        Path zip = temp.resolve("w.zip");
        byte[] sound = Files.readAllBytes(WorldCommands.zip(zip, UTF_8, files, path -> path));
        int directory = new String(sound, StandardCharsets.ISO_8859_1).lastIndexOf("PK\1\2");

        assertThat(refusal(WorldCommands.zip(zip, UTF_8, files, path -> "w/../../" + path)))
                .contains("outside");
        assertThat(refusal(Files.write(zip, Arrays.copyOf(sound, sound.length / 2))))
                .contains("cut short");
        assertThat(refusal(Files.write(zip, withInt(sound, directory + 16, 7)))).contains("checksum");
        assertThat(refusal(Files.write(zip, withInt(sound, directory + 24, 100))))
                .contains("size that it states");
        assertThat(refusal(Files.write(zip, withInt(sound, directory + 24, 2_000_000_000))))
                .contains("would inflate");
    }

    @Test
    void nothingIsOverwritten() throws IOException {
        cli.succeed("import", flat("in"), "--name", "w");
        Files.write(temp.resolve("in/large"), new byte[20 << 20]);
        assertThat(cli.fail(Exit.REFUSED, "import", temp.resolve("in"), "--name", "w"))
                .contains("already");
        assertThat(cli.fail(Exit.REFUSED, "export", "w", temp.resolve("in"))).contains("in the way");
        assertThat(cli.fail(Exit.NOT_FOUND, "export", "x", temp.resolve("out"))).contains("the worlds are 'w'");
        assertThat(temp.toFile().list()).containsExactlyInAnyOrder("data", "in");
    }

    @Test
    void anExportHasTheLatestSavesInEitherLayout() throws IOException {
        flat("in/DIM-1");
        write(temp.resolve("in/DIM-1/poi/r.0.0.mca"), "poi");
        cli.succeed("import", flat("in"), "--name", "w");
        cli.set("w", 1, 2, 3, "torch");

        cli.succeed("export", "w", temp.resolve("w.zip"), "--layout", "modern");
        cli.succeed("import", temp.resolve("w.zip"), "--name", "again");
        cli.succeed("export", "again", temp.resolve("out"), "--layout", "classic");

        assertThat(stored("again"))
                .contains(
                        "dimensions/minecraft/overworld/region/r.0.0.mca",
                        "dimensions/minecraft/the_nether/poi/r.0.0.mca");
        assertThat(WorldCommands.files(temp.resolve("out")))
                .containsOnlyKeys(
                        "DIM-1/poi/r.0.0.mca",
                        "DIM-1/region/r.0.0.mca",
                        "region/r.0.0.mca",
                        "level.dat",
                        "chunkyard-export.json");
        assertThat(PlainAnvil.finished(temp.resolve("out/region"), true)
                        .get(ORIGIN)
                        .light()
                        .blockAt(Cells.block(1, 2, 3)))
                .isEqualTo(14);
    }

    /** Side files are the same bytes, but for what an export adds. So are region files, unless they had chunks to light. */
    private static void assertSameWorld(Path source, Path exported) throws IOException {
        var expected = WorldCommands.files(source);
        var actual = WorldCommands.files(exported);
        assertThat(actual).containsKeys("level.dat", "chunkyard-export.json");
        for (var files : List.of(expected, actual))
            files.keySet().removeAll(Set.of("level.dat", "chunkyard-export.json", "chunkyard-tags.dat"));
        if (!expected.containsKey(GENERATORS)) actual.remove(GENERATORS);
        assertThat(actual.keySet()).isEqualTo(expected.keySet());
        if (actual.equals(expected)) return;
        expected.keySet().removeIf(path -> path.matches("(.*/)?region/.*"));
        assertThat(actual).containsAllEntriesOf(expected);
        var before = PlainAnvil.finished(TestWorlds.regionFolder(source), true);
        var after = PlainAnvil.finished(TestWorlds.regionFolder(exported), true);
        assertThat(after.keySet()).isEqualTo(before.keySet());
        after.forEach((pos, chunk) -> {
            assertThat(ChunkEdit.between(before.get(pos).chunk(), chunk.chunk()).size())
                    .as("changes in %s", pos)
                    .isZero();
            assertThat(chunk.light()).as("light of %s", pos).isNotNull();
        });
    }

    private String refusal(Path source) {
        String error = cli.fail(Exit.REFUSED, "import", source, "--name", "w");
        assertThat(temp.resolve("data/worlds")).isEmptyDirectory();
        return error;
    }

    private Set<String> stored(String world) throws IOException {
        return WorldCommands.files(temp.resolve("data/worlds").resolve(world)).keySet();
    }

    private Path flat(String folder) throws IOException {
        return Terrain.write(temp.resolve(folder), 0, Terrain::flat);
    }

    private static Path real(String name) {
        assumeTrue(TestWorlds.find(name).isPresent());
        return TestWorlds.find(name).orElseThrow();
    }

    private static JsonObject dimension(JsonObject report, int index) {
        return report.getAsJsonArray("dimensions").get(index).getAsJsonObject();
    }

    private static byte[] withInt(byte[] bytes, int at, int value) {
        return ByteBuffer.wrap(bytes.clone())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(at, value)
                .array();
    }

    @CanIgnoreReturnValue
    private static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }
}
