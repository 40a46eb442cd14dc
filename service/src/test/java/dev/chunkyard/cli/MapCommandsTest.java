package dev.chunkyard.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.gson.JsonObject;
import com.google.protobuf.ByteString;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.ContentHash;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.format.StoredEntities;
import dev.chunkyard.format.VoidChunk;
import dev.chunkyard.format.polar.PolarWriter;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ChunkCoordinates;
import dev.chunkyard.v1.ChunkEntities;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.CreateWorldRequest;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.FileName;
import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.LoadEntitiesRequest;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.ManifestPart;
import dev.chunkyard.v1.MapServiceGrpc;
import dev.chunkyard.v1.PutFileRequest;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveRequest;
import dev.chunkyard.v1.SaveResponse;
import dev.chunkyard.v1.SavedChunk;
import dev.chunkyard.v1.VoidRun;
import dev.chunkyard.v1.WatchRequest;
import dev.chunkyard.v1.WatchResponse;
import dev.chunkyard.v1.WorldInfo;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Void, files, snapshots that are read, and publishing, through the command and the protocol. */
class MapCommandsTest {
    private static final ChunkPos HOME = new ChunkPos(0, 0);

    @TempDir
    Path temp;

    private WorldCommands yard;
    private ManagedChannel channel;
    private final UUID connection = UUID.randomUUID();
    private long sequence;

    @BeforeEach
    void start() throws IOException {
        yard = new WorldCommands(temp.resolve("data"));
        Metadata headers = new Metadata();
        headers.put(Metadata.Key.of("chunkyard-connection", Metadata.ASCII_STRING_MARSHALLER), connection.toString());
        channel = Grpc.newChannelBuilder(yard.server.address(), InsecureChannelCredentials.create())
                .maxInboundMessageSize(Limits.MESSAGE_BYTES)
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .build();
    }

    @AfterEach
    void stop() throws IOException {
        channel.shutdownNow();
        yard.close();
    }

    @Test
    void fortyThousandVoidChunksAroundFortyBuiltOnesTakeUnderTwoMegabytes() throws IOException {
        List<ChunkData> chunks = HOME.around(100).stream()
                .map(pos -> pos.x() >= -4 && pos.x() < 4 && Math.abs(pos.z()) <= 2 ? Terrain.hills(pos) : air(pos))
                .toList();
        JsonObject report = yard.json("import", polar("wide", chunks), "--name", "w");
        assertThat(report.toString()).contains("40401", "40361");
        assertThat(diskBytes("w")).isLessThan(2_000_000);

        List<ManifestPart> manifest = manifest(named("w", ""));
        assertThat(manifest.stream().mapToInt(ManifestPart::getSerializedSize).sum())
                .isLessThan(100_000);
        assertThat(manifest.stream()
                        .mapToInt(part -> part.getChunksCount()
                                + part.getVoidRunsList().stream()
                                        .mapToInt(VoidRun::getCount)
                                        .sum())
                        .sum())
                .isEqualTo(40_401);
        LoadedChunk far = load(named("w", ""), new ChunkPos(100, -100));
        assertThat(far.getOutcome()).isEqualTo(LoadedChunk.Outcome.FOUND);
        assertThat(far.getSerializedSize()).isLessThan(70);
        assertThat(load(named("w", ""), new ChunkPos(101, 0)).getOutcome()).isEqualTo(LoadedChunk.Outcome.ABSENT);
    }

    @Test
    void aVisitToAnIslandAddsUnderAHundredKilobytes() throws IOException {
        yard.succeed("import", polar("island", List.of(lamp(HOME))), "--name", "w");
        long before = diskBytes("w");
        List<ChunkPos> seen =
                HOME.around(9).stream().filter(pos -> !pos.equals(HOME)).toList();
        for (List<ChunkPos> batch : Lists.partition(seen, 10)) {
            save(batch.stream()
                    .map(pos -> at(pos).setGenerated(true)
                            .setOrigin(ChunkBytes.newBuilder()
                                    .setCompression(2)
                                    .setData(ByteString.copyFrom(
                                            ChunkEncoder.encodeBare(air(pos)).bytes())))
                            .build())
                    .toList());
        }
        restart();
        assertThat(diskBytes("w") - before).isLessThan(100_000);
        assertThat(decode(load(named("w", ""), new ChunkPos(9, -9))).chunk().version())
                .isPositive();
        assertLitRight(named("w", ""), HOME.around(2));
    }

    @Test
    void voidShowsTheLightOfALampThatComesAndGoes() throws IOException {
        yard.succeed(
                "import",
                polar(
                        "lit",
                        HOME.around(2).stream()
                                .map(pos -> pos.equals(HOME) ? lamp(pos) : air(pos))
                                .toList()),
                "--name",
                "w");
        DimensionName world = named("w", "");
        ChunkPos beside = new ChunkPos(-1, 0);
        assertThat(decode(load(world, beside)).light().blockAt(Cells.block(-1, 64, 0)))
                .isEqualTo(14);
        assertLitRight(world, HOME.around(2));

        yard.set("w", 0, 64, 0, "air");
        for (int x = 16; x < 32; x++) yard.set("w", x, 80, 3, "stone");
        restart();
        assertThat(load(world, beside).getVoidChunk()).isNotEmpty();
        assertLitRight(world, HOME.around(2));
        LoadedChunk forOldClient = load(world.toBuilder().setCompactVoid(false).build(), new ChunkPos(-2, -2));
        assertThat(forOldClient.getVoidChunk()).isEmpty();
        assertThat(decode(forOldClient).light().skyAt(Cells.block(0, -64, 0))).isEqualTo(15);
    }

    @Test
    void trimShrinksAWorldWhoseExportStillHasEveryChunk() throws IOException {
        Terrain.write(temp.resolve("data/worlds/w"), 6, pos -> pos.equals(HOME) ? lamp(pos) : air(pos));
        long before = diskBytes("w");
        yard.succeed("snapshot", "create", "w", "fat");
        assertThat(yard.json("trim", "w").get("chunks").getAsInt()).isEqualTo(168);
        assertThat(diskBytes("w")).isLessThan(before / 8);
        assertLitRight(named("w", ""), HOME.around(2));
        yard.succeed("verify", "w");
        assertThat(yard.succeed("find", "w", "glowstone")).contains("0 64 0");

        yard.succeed("snapshot", "create", "w", "lean");
        yard.set("w", 80, 0, 80, "stone");
        yard.succeed("rollback", "w", "--to", "lean", "--yes");
        assertThat(yard.succeed("find", "w", "stone")).isEmpty();

        Path export = temp.resolve("export");
        yard.succeed("export", "w", export);
        assertThat(PlainAnvil.finished(TestWorlds.regionFolder(export), true)).hasSize(169);
        assertThat(WorldCommands.files(export).keySet()).noneMatch(name -> name.endsWith(".void"));
        yard.succeed("import", export, "--name", "again");
        assertThat(diskBytes("again")).isLessThan(before / 4);
    }

    @Test
    void aDamagedTableOfVoidIsNeverTakenForAbsenceUntilItIsRepaired() throws IOException {
        yard.succeed(
                "import",
                polar(
                        "map",
                        HOME.around(3).stream()
                                .map(pos -> pos.equals(HOME) ? Terrain.flat(pos) : air(pos))
                                .toList()),
                "--name",
                "w");
        stop();
        Path regions = TestWorlds.regionFolder(temp.resolve("data/worlds/w"));
        for (String name : List.of("r.0.0.void", "r.-1.-1.void")) {
            byte[] table = Files.readAllBytes(regions.resolve(name));
            table[table.length / 2] ^= 1;
            Files.write(regions.resolve(name), table);
        }
        start();
        assertThat(load(named("w", ""), new ChunkPos(3, 3)).getOutcome()).isEqualTo(LoadedChunk.Outcome.DAMAGED);
        assertThat(load(named("w", ""), HOME).getOutcome()).isEqualTo(LoadedChunk.Outcome.FOUND);
        assertThat(yard.run("verify", "w").out()).contains("r.0.0.void", "r.-1.-1.void");
        yard.run("repair", "w", "--yes");
        yard.succeed("verify", "w");
        assertThat(WorldCommands.files(temp.resolve("data/quarantine")).keySet())
                .anyMatch(name -> name.endsWith("r.-1.-1.void"));
        assertThat(load(named("w", ""), new ChunkPos(3, 3)).getOutcome()).isEqualTo(LoadedChunk.Outcome.ABSENT);
        assertThat(load(named("w", ""), HOME).getOutcome()).isEqualTo(LoadedChunk.Outcome.FOUND);
    }

    @Test
    void repairKeepsTheVoidOfARegionWhoseHeaderIsLost() throws IOException {
        yard.succeed("import", polar("map", List.of(Terrain.flat(HOME), air(new ChunkPos(3, 3)))), "--name", "w");
        stop();
        Path region = TestWorlds.regionFolder(temp.resolve("data/worlds/w")).resolve("r.0.0.mca");
        Files.write(region, new byte[8192], StandardOpenOption.WRITE);
        start();
        assertThat(load(named("w", ""), new ChunkPos(3, 3)).getOutcome()).isEqualTo(LoadedChunk.Outcome.DAMAGED);
        yard.run("repair", "w", "--yes");
        assertThat(load(named("w", ""), new ChunkPos(3, 3)).getVoidChunk()).isNotEmpty();
        assertThat(load(named("w", ""), HOME).hasBytes()).isTrue();
    }

    @Test
    void filesGoWithTheirMapIntoSnapshotsClonesAndExports() throws IOException {
        Path folder = polar("castle", List.of(lamp(HOME))).getParent();
        Files.writeString(folder.resolve("map_data.json"), "one");
        yard.succeed("import", folder, "--name", "w");
        yard.succeed("snapshot", "create", "w", "first");
        long revision = info(named("w", "")).getRevision();

        Path local = Files.writeString(temp.resolve("local"), "two");
        yard.succeed("files", "put", "w", "map_data.json", local);
        yard.succeed("files", "put", "w", "npc/guide.json", local);
        assertThat(info(named("w", "")).getRevision()).isNotEqualTo(revision);
        assertThat(yard.succeed("files", "get", "w", "map_data.json", "--snapshot", "first"))
                .isEqualTo("one");
        assertThat(yard.succeed("files", "list", "w"))
                .contains("npc/guide.json", "3fc4ccfe745870e2c0d99f71f30ff065")
                .doesNotContain("level.dat", ".polar");
        WorldServiceGrpc.newBlockingStub(channel)
                .createWorld(CreateWorldRequest.newBuilder()
                        .setName("new")
                        .setTemplate("w")
                        .build());
        WorldServiceGrpc.newBlockingStub(channel)
                .createWorld(CreateWorldRequest.newBuilder()
                        .setName("old")
                        .setTemplate("w")
                        .setTemplateSnapshot("first")
                        .build());
        yard.succeed("export", "w", temp.resolve("export"));
        assertThat(yard.succeed("export", "w", temp.resolve("out.polar")))
                .contains("cannot hold files", "map_data.json");

        yard.succeed("files", "delete", "w", "npc/guide.json", "--yes");
        yard.fail(Exit.NOT_FOUND, "files", "get", "w", "npc/guide.json");
        yard.succeed("files", "put", "w", "npc", local);
        assertThat(yard.succeed("files", "get", "new", "npc/guide.json")).isEqualTo("two");
        assertThat(yard.succeed("files", "get", "old", "map_data.json")).isEqualTo("one");
        assertThat(temp.resolve("export/npc/guide.json")).hasContent("two");
    }

    @Test
    void filesKeepToTheirNamesAndLimits() throws IOException {
        yard.succeed("create", "w");
        Path small = Files.writeString(temp.resolve("small"), "x");
        for (String name : List.of(
                "../w2/a",
                "/a",
                "a//b",
                "a\\b",
                "",
                "level.dat",
                "Chunkyard.json",
                "playerdata/p.dat",
                "region/r.0.0.mca")) {
            assertThat(yard.fail(Exit.USAGE, "files", "put", "w", name, small)).contains("cannot name a file");
            assertThat(yard.fail(Exit.USAGE, "files", "get", "w", name)).contains("cannot name a file");
        }
        yard.succeed("files", "put", "w", "a", small);
        for (String name : List.of("A", "a/b")) yard.fail(Exit.REFUSED, "files", "put", "w", name, small);
        yard.fail(Exit.NOT_FOUND, "files", "get", "w", "a/b");
        assertThatThrownBy(() -> maps().putFile(PutFileRequest.newBuilder()
                        .setFile(FileName.newBuilder()
                                .setWorld(named("w", "").getWorld())
                                .setName("large"))
                        .setData(ByteString.copyFrom(new byte[Limits.FILE_BYTES + 1]))
                        .build()))
                .hasMessageContainingAll("OUT_OF_RANGE", "8 MiB each");
        for (int i = 1; i < Limits.FILES; i++) Files.createFile(temp.resolve("data/worlds/w/f" + i));
        assertThat(yard.fail(Exit.USAGE, "files", "put", "w", "more", small)).contains("1024 files");
        yard.succeed("files", "put", "w", "a", small);
    }

    @Test
    void aSnapshotIsServedLitAndNeverChanges() throws IOException {
        Terrain.write(temp.resolve("data/worlds/w"), 1, pos -> pos.equals(HOME) ? lamp(pos) : air(pos));
        yard.succeed("snapshot", "create", "w", "s");
        var stored = WorldCommands.files(temp.resolve("data/snapshots"));
        String id = info(named("w", "")).getWorld().getId();
        yard.set("w", 0, 64, 0, "air");
        DimensionName pinned = named("w", "s");
        assertThat(decode(load(pinned, HOME)).light().blockAt(Cells.block(0, 65, 0)))
                .isEqualTo(14);
        assertLitRight(pinned, HOME.around(1));
        WorldInfo info = info(pinned);
        assertThat(info.getWorld().getId()).isEqualTo(id);
        assertThat(info.getProtocolRevision()).isEqualTo(2);
        List<ManifestPart> manifest = manifest(pinned);
        assertThatThrownBy(() -> chunks().save(
                                SaveRequest.newBuilder().setDimension(pinned).build()))
                .hasMessageContaining("can only be read");
        assertThatThrownBy(() -> WorldServiceGrpc.newBlockingStub(channel).deleteWorld(pinned.getWorld()))
                .hasMessageContaining("can only be read");

        yard.succeed("delete", "w", "--yes");
        restart();
        assertThat(info(pinned)).isEqualTo(info);
        assertThat(manifest(pinned)).isEqualTo(manifest);
        assertThat(WorldCommands.files(temp.resolve("data/snapshots"))).isEqualTo(stored);
        yard.server.group().checkpoints().run();
        yard.server.group().catalogue().closeIdle(Duration.ZERO);
        assertThat(temp.resolve("data/staging")).isEmptyDirectory();
        yard.succeed("snapshot", "delete", "w", "s", "--yes");
        assertThatThrownBy(() -> info(pinned)).hasMessageContaining("NOT_FOUND");
    }

    @Test
    void entitiesComeAsTheyAreStoredWithTheHashesOfTheManifest() throws IOException {
        Path world = Terrain.write(temp.resolve("source"), 1, Terrain::flat);
        CompoundBinaryTag marker =
                CompoundBinaryTag.builder().putString("id", "minecraft:marker").build();
        Payload stored = PlainAnvil.payload(
                CompoundBinaryTag.builder()
                        .putInt("DataVersion", 3837)
                        .put("Entities", ListBinaryTag.from(List.of(marker)))
                        .build(),
                Compression.ZLIB);
        PlainAnvil.write(TestWorlds.regionFolder(world).resolveSibling("entities"), new ChunkPos(-1, 1), stored);
        yard.succeed("import", world, "--name", "w");
        var request = LoadEntitiesRequest.newBuilder().setDimension(named("w", ""));
        assertThat(maps().loadEntities(request.addChunks(ChunkCoordinates.getDefaultInstance())
                                .build())
                        .hasNext())
                .isFalse();
        ChunkEntities asked = maps().loadEntities(
                        request.addChunks(ChunkCoordinates.newBuilder().setX(-1).setZ(1))
                                .build())
                .next()
                .getChunks(0);
        assertThat(maps().loadEntities(request.clearChunks().setAll(true).build())
                        .next()
                        .getChunksList())
                .containsExactly(asked);
        assertThat(StoredEntities.decode(payload(asked.getBytes())))
                .isEqualTo(new StoredEntities(3837, List.of(marker)));

        List<ManifestPart> manifest = manifest(named("w", ""));
        assertThat(manifest.getLast().getEntities(0).getHash().toByteArray()).isEqualTo(ContentHash.of(stored.bytes()));
        assertThat(manifest.stream().flatMap(part -> part.getChunksList().stream()))
                .hasSize(9)
                .allSatisfy(entry -> assertThat(entry.getHash().toByteArray())
                        .isEqualTo(ContentHash.of(load(named("w", ""), new ChunkPos(entry.getX(), entry.getZ()))
                                .getBytes()
                                .getData()
                                .toByteArray())));
        assertThat(yard.succeed("export", "w", temp.resolve("w.polar"))).contains("cannot hold entities");
    }

    @Test
    void aRegionWhoseLastEntityTheGameRemovedHasNoneButAWipedOneIsDamaged() throws IOException {
        Path world = Terrain.write(temp.resolve("source"), 0, Terrain::flat);
        Path folder = Files.createDirectory(TestWorlds.regionFolder(world).resolveSibling("entities"));
        // The game clears the chunk's pointer, notes the time, and leaves the sector.
        ByteBuffer emptied = ByteBuffer.allocate(3 * 4096).putInt(4096, 1_700_000_000);
        Files.write(folder.resolve("r.0.0.mca"), emptied.array());
        Files.write(folder.resolve("r.1.0.mca"), new byte[3 * 4096]);
        yard.succeed("import", world, "--name", "w");

        var some = LoadEntitiesRequest.newBuilder().setDimension(named("w", ""));
        for (int x : List.of(0, 32)) some.addChunksBuilder().setX(x);
        assertThat(maps().loadEntities(some.build()).next().getChunksList())
                .singleElement()
                .satisfies(chunk -> assertThat(chunk.getProblem()).contains("r.1.0.mca"));
        assertThat(manifest(named("w", "")).stream().flatMap(part -> part.getEntitiesList().stream()))
                .hasSize(1024)
                .allMatch(entry -> entry.getX() >= 32);
    }

    @Test
    void aReplacedWorldReachesItsWatchesAndRefusesOlderEdits() throws Exception {
        ChunkPos gone = new ChunkPos(5, 0), added = new ChunkPos(9, 0);
        yard.succeed(
                "import",
                polar("one", List.of(single(HOME, "stone"), single(gone, "stone"))),
                "--name",
                "w",
                "--replace");
        DimensionName world = named("w", "").toBuilder()
                .setWorld(info(named("w", "")).getWorld())
                .build();
        WatchRequest.Builder follow =
                WatchRequest.newBuilder().setDimension(world).setBarrier(1);
        for (ChunkPos pos : List.of(HOME, gone, added)) {
            LoadedChunk had = load(world, pos);
            follow.addAddBuilder().setX(pos.x()).setVersion(had.getVersion()).setLightHash(had.getLightHash());
        }
        var watch = ChunkServiceGrpc.newBlockingV2Stub(channel).watch();
        watch.write(follow.build());
        assertThat(untilBarrier(watch).getUpdatesList()).isEmpty();

        // The first chunk keeps its version and its light.
        assertThat(yard.succeed(
                        "import",
                        polar("two", List.of(single(HOME, "dirt"), single(added, "dirt"))),
                        "--name",
                        "w",
                        "--replace",
                        "--keep-as",
                        "one"))
                .contains("snapshot restore 'w' 'one' --replace");
        assertThatThrownBy(() -> untilBarrier(watch)).hasMessageContaining("RESOURCE_EXHAUSTED");
        var again = ChunkServiceGrpc.newBlockingV2Stub(channel).watch();
        again.write(follow.build());
        WatchResponse news = untilBarrier(again);
        assertThat(news.getWorld().getReplacedAt()).isEqualTo(1);
        assertThat(news.getUpdatesList())
                .extracting(update -> update.getWhole().getOutcome().name())
                .containsExactly("FOUND", "ABSENT", "FOUND");
        assertThat(block(news.getUpdates(0).getWhole())).isEqualTo("minecraft:dirt");

        ByteString edit = ByteString.copyFrom(EditCodec.encode(ChunkEdit.builder()
                .block(Cells.block(1, 1, 1), BlockState.AIR, BlockState.parse("sand"))
                .build()));
        SaveResponse stale = save(
                List.of(at(HOME).setEdit(edit).build(), at(gone).setEdit(edit).build()));
        assertThat(stale.getChunks(0).getRefused()).isNotEmpty();
        assertThat(stale.getChunks(1).getOutcome()).isEqualTo(SavedChunk.Outcome.FAILED);
        assertThat(save(List.of(at(HOME).setEdit(edit).setRollbacks(1).build()))
                        .getChunks(0)
                        .getRefused())
                .isEmpty();

        assertThat(block(load(named("w", "one"), HOME))).isEqualTo("minecraft:stone");
        String kept = yard.json("snapshot", "restore", "w", "one", "--replace")
                .get("kept")
                .getAsString();
        assertThat(block(load(world, HOME))).isEqualTo("minecraft:stone");
        assertThat(block(load(named("w", kept), HOME))).isEqualTo("minecraft:dirt");
        assertThat(WorldCommands.files(temp.resolve("data/staging")).keySet())
                .noneMatch(name -> name.contains("/world/"));
    }

    @Test
    void whoeverChecksTheRevisionReadsOneVersionWhileAMapIsReplaced() throws Exception {
        List<Path> versions = new ArrayList<>();
        for (String block : List.of("minecraft:stone", "minecraft:dirt")) {
            versions.add(polar(block.substring(10), List.of(single(HOME, block), single(new ChunkPos(-40, 0), block)))
                    .getParent());
            Files.writeString(versions.getLast().resolve("block"), block);
        }
        yard.succeed("import", versions.getFirst(), "--name", "w");
        DimensionName world = named("w", "");
        var publishing = CompletableFuture.runAsync(() -> {
            for (int i = 1; i <= 20; i++) yard.succeed("import", versions.get(i % 2), "--name", "w", "--replace");
        });
        for (int whole = 0; whole == 0 || !publishing.isDone(); ) {
            try {
                long revision = info(world).getRevision();
                Set<String> seen = new HashSet<>(List.of(
                        block(load(world, HOME)),
                        maps().getFile(FileName.newBuilder()
                                        .setWorld(world.getWorld())
                                        .setName("block")
                                        .build())
                                .getData()
                                .toStringUtf8(),
                        block(load(world, new ChunkPos(-40, 0)))));
                if (info(world).getRevision() != revision) continue;
                assertThat(seen).hasSize(1);
                whole++;
            } catch (StatusRuntimeException e) {
                assertThat(e).hasMessageContaining("RESOURCE_EXHAUSTED");
            }
        }
        publishing.get();
        assertThat(yard.server
                        .registry()
                        .get("chunkyard.replacements")
                        .counter()
                        .count())
                .isEqualTo(20);
    }

    @Test
    void whatIsNoWholePolarMapIsRefusedByNameAndReplacesNothing() throws IOException {
        Path map = polar("good", List.of(Terrain.hills(HOME)));
        yard.succeed("import", map, "--name", "w");
        byte[] bytes = Files.readAllBytes(map);
        Path cut = Files.write(temp.resolve("cut.polar"), Arrays.copyOf(bytes, bytes.length - 3));
        Path page = Files.writeString(temp.resolve("page.polar"), "<html>404 Not Found</html>");
        assertThat(yard.fail(Exit.REFUSED, "import", cut, "--name", "w", "--replace"))
                .contains("'cut.polar'", "cut off");
        assertThat(yard.fail(Exit.REFUSED, "import", page, "--name", "w", "--replace"))
                .contains("'page.polar'", "failed download");
        assertThat(yard.fail(Exit.REFUSED, "import", map, "--name", "w")).contains("--replace");
        Files.copy(map, map.resolveSibling("other.polar"));
        assertThat(yard.fail(Exit.REFUSED, "import", map.getParent(), "--name", "x"))
                .contains("2 Polar maps");
        assertThat(info(named("w", "")).getReplacedAt()).isZero();

        Path zip = WorldCommands.zip(
                temp.resolve("map.zip"),
                StandardCharsets.UTF_8,
                Map.of("m.polar", ByteBuffer.wrap(bytes), "a.txt", ByteBuffer.allocate(1)),
                name -> "wrapped/" + name);
        yard.succeed("import", zip, "--name", "z", "--dimension", "the_end");
        assertThat(yard.succeed("files", "list", "z")).contains("a.txt");
        assertThat(yard.fail(Exit.NOT_FOUND, "export", "z", temp.resolve("z.polar")))
                .contains("minecraft:the_end");
        yard.succeed("export", "z", temp.resolve("z.polar"), "--dimension", "the_end");
    }

    @Test
    void aReplacementTellsOfAMissingWorldAndOfFilesThatGo() throws IOException {
        Path map = polar("castle", List.of(single(HOME, "stone")));
        Files.writeString(map.resolveSibling("map_data.json"), "{}");
        assertThat(yard.succeed("import", map.getParent(), "--name", "w", "--replace"))
                .contains("no world 'w' to replace, so it was created");
        assertThat(yard.succeed("import", map.getParent(), "--name", "w", "--replace", "--yes"))
                .doesNotContain("created", "no longer");

        assertThat(yard.succeed("import", map, "--name", "w", "--replace", "--dry-run"))
                .contains("would no longer have these files: 'map_data.json'.");
        assertThat(yard.succeed("import", map, "--name", "w", "--replace", "--keep-as", "full"))
                .contains("no longer has these files: 'map_data.json'.", "import a folder");

        yard.succeed("snapshot", "restore", "w", "full", "--replace", "--yes");
        assertThat(yard.succeed("files", "list", "w")).contains("map_data.json");
        assertThat(yard.fail(Exit.REFUSED, "export", "w", map))
                .contains("in the way")
                .doesNotContain("empty folder");
    }

    @Test
    void aMapAboveOthersIsOneOfSeveral() throws IOException {
        Path maps = polar("maps", List.of(single(HOME, "stone"))).getParent();
        Path castle = polar("maps/castle", List.of(single(HOME, "dirt")));
        assertThat(yard.fail(Exit.REFUSED, "import", maps, "--name", "w"))
                .contains("several worlds", "'maps'", "'maps/castle'");

        yard.succeed("import", maps, "--name", "w", "--folder", "castle");
        assertThat(block(load(named("w", ""), HOME))).isEqualTo("minecraft:dirt");

        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(castle));
        Path zip = WorldCommands.zip(
                temp.resolve("maps.zip"),
                StandardCharsets.UTF_8,
                Map.of("top.polar", bytes, "old/map.polar", bytes.duplicate()),
                name -> name);
        assertThat(yard.succeed("import", zip, "--name", "top", "--folder", "/"))
                .contains("left out", "old/map.polar");
    }

    private void restart() throws IOException {
        stop();
        start();
    }

    private void assertLitRight(DimensionName world, List<ChunkPos> places) {
        Map<ChunkPos, Decoded.Finished> served = Maps.toMap(places, pos -> decode(load(world, pos)));
        ReferenceLight.compute(Map.copyOf(Maps.transformValues(served, Decoded.Finished::chunk)), true)
                .forEach((pos, light) -> assertThat(served.get(pos).light().hash())
                        .as("the light of chunk %s", pos)
                        .isEqualTo(light.hash()));
    }

    /** In blocks of 4 KiB, as a file system counts. */
    private long diskBytes(String world) throws IOException {
        return WorldCommands.files(temp.resolve("data/worlds").resolve(world)).values().stream()
                .mapToLong(file -> Math.ceilDiv(file.capacity(), 4096) * 4096L)
                .sum();
    }

    private Path polar(String folder, List<ChunkData> chunks) throws IOException {
        Path file = Files.createDirectory(temp.resolve(folder)).resolve("map.polar");
        try (PolarWriter map = new PolarWriter(-4, 20, Map.of());
                OutputStream out = Files.newOutputStream(file)) {
            for (ChunkData chunk : chunks) map.add(chunk, null);
            map.finish(out);
        }
        return file;
    }

    private static ChunkData air(ChunkPos pos) {
        return ChunkData.of(pos, -4, Collections.nCopies(24, SectionData.EMPTY));
    }

    private static ChunkData lamp(ChunkPos pos) {
        return single(pos, "glowstone");
    }

    private static ChunkData single(ChunkPos pos, String block) {
        return air(pos).with(ChunkEdit.builder()
                .block(Cells.block(0, 64, 0), BlockState.AIR, BlockState.parse(block))
                .build());
    }

    private static String block(LoadedChunk loaded) {
        return decode(loaded).chunk().block(Cells.block(0, 64, 0)).name();
    }

    private static Decoded.Finished decode(LoadedChunk loaded) {
        assertThat(loaded.getOutcome()).as(loaded.getProblem()).isEqualTo(LoadedChunk.Outcome.FOUND);
        ChunkPos pos = new ChunkPos(loaded.getX(), loaded.getZ());
        return loaded.hasBytes()
                ? ChunkDecoder.finished(payload(loaded.getBytes()), pos, true)
                : VoidChunk.decode(loaded.getVoidChunk().toByteArray()).at(pos, true);
    }

    private static Payload payload(ChunkBytes bytes) {
        return new Payload(
                Compression.byId(bytes.getCompression()), bytes.getData().toByteArray());
    }

    private static WatchResponse untilBarrier(BlockingClientCall<WatchRequest, WatchResponse> watch) throws Exception {
        WatchResponse.Builder all = WatchResponse.newBuilder();
        while (all.getBarrier() == 0) all.mergeFrom(watch.read(1, TimeUnit.MINUTES));
        return all.build();
    }

    private static DimensionName named(String world, String snapshot) {
        return DimensionName.newBuilder()
                .setWorld(WorldName.newBuilder().setName(world).setSnapshot(snapshot))
                .setCompactVoid(true)
                .build();
    }

    private static ChunkChange.Builder at(ChunkPos pos) {
        return ChunkChange.newBuilder().setX(pos.x()).setZ(pos.z());
    }

    private SaveResponse save(List<ChunkChange> changes) {
        return chunks().batchSave(BatchSaveRequest.newBuilder()
                .setDimension(named("w", ""))
                .setId(SaveId.newBuilder().setSequence(++sequence))
                .addAllChunks(changes)
                .build());
    }

    private LoadedChunk load(DimensionName world, ChunkPos pos) {
        return chunks().load(LoadRequest.newBuilder()
                        .setDimension(world)
                        .setChunk(ChunkCoordinates.newBuilder().setX(pos.x()).setZ(pos.z()))
                        .build())
                .getChunk();
    }

    private WorldInfo info(DimensionName world) {
        return WorldServiceGrpc.newBlockingStub(channel)
                .getWorld(GetWorldRequest.newBuilder().setDimension(world).build());
    }

    private List<ManifestPart> manifest(DimensionName world) {
        return Lists.newArrayList(maps().getManifest(world));
    }

    private ChunkServiceGrpc.ChunkServiceBlockingStub chunks() {
        return ChunkServiceGrpc.newBlockingStub(channel);
    }

    private MapServiceGrpc.MapServiceBlockingStub maps() {
        return MapServiceGrpc.newBlockingStub(channel);
    }
}
