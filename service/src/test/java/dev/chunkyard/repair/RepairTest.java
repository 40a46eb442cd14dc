package dev.chunkyard.repair;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.chunkyard.cli.Main;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.crash.QuietLog;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SortedMap;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Through the command line, against a live server. */
@ExtendWith(QuietLog.class)
class RepairTest {
    private record Result(int exit, String out) {
        JsonObject json() {
            return JsonParser.parseString(out).getAsJsonObject();
        }

        /** Each fault as "kind remedy". */
        List<String> faults() {
            return json().getAsJsonArray("damage").asList().stream()
                    .map(each -> (each.getAsJsonObject().get("kind") + " "
                                    + each.getAsJsonObject().get("remedy"))
                            .replace("\"", ""))
                    .toList();
        }
    }

    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final int DAMAGED = 7;

    @TempDir
    Path data;

    private Path folder;
    private Path file;
    private ChunkyardServer server;

    @BeforeEach
    void locate() {
        folder = data.resolve("worlds/w/region");
        file = folder.resolve("r.0.0.mca");
    }

    @AfterEach
    void stop() throws IOException {
        if (server != null) server.close();
        server = null;
    }

    @ParameterizedTest
    @ValueSource(strings = {"overworld-1.20.5", "overworld-1.21.8", "lobby-26.1.2", "lz4-1.21.11", "legacy-1.12.2"})
    void zeroingTheHeadersOfARealWorldLosesNoChunk(String name) throws IOException {
        Optional<Path> world = TestWorlds.find(name);
        assumeTrue(world.isPresent());
        TestWorlds.copy(TestWorlds.regionFolder(world.get()), folder);
        SortedMap<ChunkPos, Payload> before = PlainAnvil.read(folder);
        for (RegionPos region :
                before.keySet().stream().map(RegionPos::of).distinct().toList())
            overwrite(folder.resolve(region.fileName()), 0, new byte[8192]);
        start();

        assertThat(run("verify").faults()).containsOnly("header null");
        assertThat(run("repair", "w", "--yes").exit()).isZero();
        assertThat(run("verify", "w").json().get("soundChunks").getAsInt()).isEqualTo(before.size());
        stop();
        assertSameContent(before);
    }

    @Test
    void aLostHeaderIsRebuiltFromTheNewestCopiesOversizedChunksIncluded() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 2, Terrain::flat);
        byte[] noise = new byte[1_200_000];
        new Random(1).nextBytes(noise);
        try (TestStore test = new TestStore(data)) {
            for (String block : List.of("stone", "dirt", "torch")) {
                test.set("w", 1, 1, 1, block);
                test.store.checkpoints().run();
            }
            test.save(
                    "w",
                    Batch.Item.of(
                            new ChunkPos(2, 2),
                            ChunkEdit.builder()
                                    .tag("noise", null, Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(noise)))
                                    .build()));
        }
        SortedMap<ChunkPos, Payload> before = PlainAnvil.read(folder);
        overwrite(file, 0, new byte[8192]);
        byte[] damaged = Files.readAllBytes(file);
        start();
        assertThat(load(ORIGIN)).isInstanceOf(Loaded.Unusable.class);

        assertThat(run("repair", "w", "--yes").faults()).containsExactly("header salvaged");
        assertThat(run("repair", "w", "--yes").faults()).isEmpty();

        assertThat(ChunkDecoder.finished(((Loaded.Found) load(ORIGIN)).payload(), ORIGIN, true)
                        .light()
                        .blockAt(Cells.block(1, 1, 1)))
                .isEqualTo(14);
        stop();
        assertSameContent(before);
        try (Stream<Path> kept = Files.walk(data.resolve("quarantine"))) {
            assertThat(kept.filter(Files::isRegularFile))
                    .singleElement()
                    .satisfies(copy -> assertThat(copy).hasBinaryContent(damaged));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {4096, 65536})
    void aRegionOfWhichNoChunkIsLeftIsCalledLost(int zeros) throws IOException {
        Terrain.write(data.resolve("worlds/w"), 0, Terrain::flat);
        Files.write(file, new byte[zeros]);
        start();

        Result repair = run("repair", "w", "--yes");

        assertThat(repair.faults()).containsExactly("header lost");
        assertThat(repair.exit()).isEqualTo(DAMAGED);
        assertThat(run("verify").exit()).isZero();
    }

    @Test
    void aFileThatCannotBeReadHidesNoOtherDamage() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 0, Terrain::flat);
        overwrite(file, 0, new byte[8192]);
        start();
        assertThat(load(ORIGIN)).isInstanceOf(Loaded.Unusable.class);
        Files.createDirectory(folder.resolve("r.-9.-9.mca"));
        Files.createDirectories(data.resolve("worlds/a/chunkyard.json"));

        Result verify = run("verify");
        assertThat(verify.exit()).isEqualTo(DAMAGED);
        assertThat(verify.faults()).containsExactly("io null", "io null", "header null");
        Result repair = run("repair", "w", "--yes");
        assertThat(repair.exit()).isEqualTo(DAMAGED);
        assertThat(repair.faults()).containsExactly("io null", "header salvaged");
    }

    @Test
    void aFlippedBitFailsThatChunkAlone() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 2, Terrain::hills);
        flipABitOf(ORIGIN);
        start();
        for (ChunkPos pos : ORIGIN.around(2))
            assertThat(load(pos)).isInstanceOf(pos.equals(ORIGIN) ? Loaded.Unusable.class : Loaded.Found.class);
        assertThat(run("verify", "w").exit()).isEqualTo(DAMAGED);
        assertThat(run("repair", "w").exit()).as("without --yes").isEqualTo(2);
        assertThat(load(ORIGIN)).isInstanceOf(Loaded.Unusable.class);

        Result repair = run("repair", "w", "--yes");
        assertThat(repair.faults()).containsExactly("undecodable lost");
        assertThat(repair.exit()).isEqualTo(DAMAGED);
        for (ChunkPos pos : ORIGIN.around(2))
            assertThat(load(pos)).isInstanceOf(pos.equals(ORIGIN) ? Loaded.Absent.class : Loaded.Found.class);
        assertThat(run("verify", "w").exit()).isZero();
    }

    @Test
    void badPointersOverlapsAndMisplacedChunksAreToldApartAndMended() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 2, Terrain::flat);
        SortedMap<ChunkPos, Payload> before = PlainAnvil.read(folder);
        ByteBuffer header = ByteBuffer.wrap(Files.readAllBytes(file));
        header.putInt(0, (900 << 8) | 1).putInt(4, header.getInt(8)).putInt(32 * 4, header.getInt(32 * 4) + 1);
        Files.write(file, header.array());
        start();

        assertThat(run("repair", "w", "--yes").faults())
                .containsExactly("pointer salvaged", "misplaced salvaged", "overlap rewritten");
        assertThat(run("verify").exit()).isZero();
        stop();
        assertSameContent(before);
    }

    @Test
    void damageUnderARunningServerIsFoundAndMendedFromMemory() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::hills);
        start();
        Payload served = ((Loaded.Found) load(ORIGIN)).payload();
        server.group().checkpoints().run();
        flipABitOf(ORIGIN);

        assertThat(run("repair", "w", "--yes").faults()).containsExactly("undecodable rewritten");
        assertThat(PlainAnvil.read(folder).get(ORIGIN).inflate()).isEqualTo(served.inflate());
    }

    @Test
    void aDamagedLevelFileIsReported() throws IOException {
        Files.writeString(
                Terrain.write(data.resolve("worlds/w"), 0, Terrain::flat).resolve("level.dat"), "not NBT");
        start();
        assertThat(run("verify").faults()).containsExactly("world null");
    }

    @Test
    void verifyNeedsTheReadScopeAndRepairTheAdminScope() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 0, Terrain::flat);
        Terrain.write(data.resolve("worlds/secret"), 1, Terrain::flat);
        String tokens = data.resolve("tokens.yaml").toString(),
                token = data.resolve("token").toString();
        assertThat(command("token", "shard", "--write", "w", "--tokens-file", tokens, "--out", token)
                        .exit())
                .isZero();
        server = ChunkyardServer.start(
                new LocalDisk(),
                new ServerConfig(
                        null,
                        Map.of(),
                        Map.of("data", data.toString(), "port", "0", "http-port", "0", "tokens-file", tokens)));

        assertThat(run("verify", "--token-file", token)
                        .json()
                        .get("soundChunks")
                        .getAsInt())
                .isOne();
        assertThat(run("verify", "secret", "--token-file", token).exit()).isEqualTo(5);
        assertThat(run("repair", "w", "--yes", "--token-file", token).exit()).isEqualTo(5);
    }

    /** Light may have been computed again, and nothing else may differ. */
    private void assertSameContent(SortedMap<ChunkPos, Payload> before) throws IOException {
        SortedMap<ChunkPos, Payload> after = PlainAnvil.read(folder);
        assertThat(after.keySet()).isEqualTo(before.keySet());
        before.forEach((pos, payload) -> {
            if (ChunkDecoder.decode(payload, pos, true) instanceof Decoded.Finished old) {
                assertThat(ChunkEdit.between(
                                        old.chunk(),
                                        ChunkDecoder.finished(after.get(pos), pos, true)
                                                .chunk())
                                .size())
                        .as("changes in %s", pos)
                        .isZero();
            } else {
                assertThat(Arrays.equals(after.get(pos).inflate(), payload.inflate()))
                        .as("chunk %s", pos)
                        .isTrue();
            }
        });
    }

    private void flipABitOf(ChunkPos pos) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        int at = (bytes.getInt(RegionPos.slot(pos) * 4) >>> 8) * 4096 + 300;
        overwrite(file, at, new byte[] {(byte) (bytes.get(at) ^ 4)});
    }

    private static void overwrite(Path path, int offset, byte[] bytes) throws IOException {
        try (var open = new RandomAccessFile(path.toFile(), "rw")) {
            open.seek(offset);
            open.write(bytes);
        }
    }

    private void start() throws IOException {
        server = ChunkyardServer.local(
                new LocalDisk(),
                data,
                0,
                new Settings(2, 256 << 20, 256, Duration.ofDays(1), 1L << 30, 0, 1, Duration.ofDays(1)));
    }

    private Loaded load(ChunkPos pos) throws IOException {
        try (World world = server.group().catalogue().open("w")) {
            return server.group()
                    .loads()
                    .load(new Workers.Account(), world.dimension(""), List.of(pos))
                    .getFirst();
        }
    }

    private Result run(String... args) {
        return command(Stream.concat(Stream.of(args), Stream.of("--json", "--server", server.address()))
                .toArray(String[]::new));
    }

    private static Result command(String... args) {
        StringWriter out = new StringWriter();
        int exit = Main.run(new PrintWriter(out), new PrintWriter(new StringWriter()), args);
        return new Result(exit, out.toString());
    }
}
