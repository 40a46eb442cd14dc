package dev.chunkyard.light;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Payload;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkCoordinates;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.WorldName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The fixture is a data folder that 0.1.0 lit: world "w", its snapshot "first" and its clone "clone". Its chunks lie
 * along z = 0, in pairs with a block at the first one's east edge.
 *
 * <pre>
 *  0   an unlit campfire, in a chunk that was lit but never edited
 *  3   an unlit soul campfire; 6 and 9 unlit redstone torches; 12 dry sea pickles; each set by a save
 *  15  an unlit campfire in right light, which shines only into 16: that was recomputed when 17 was lit
 *  19  a lantern in place of an unlit campfire, which stayed dark
 *  22  a burning campfire, set by a save; 25 one that was never edited. Both are right
 * </pre>
 */
class ReleasedLightTest {
    @TempDir
    Path data;

    @BeforeEach
    void unzip() throws IOException {
        try (var zip = new ZipInputStream(ReleasedLightTest.class.getResourceAsStream("light-1.zip"))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                Path file = data.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(zip, file);
            }
        }
    }

    @Test
    void wrongLightComesRightInAWorldItsCloneAndItsSnapshot() throws IOException {
        try (var server = new TestServer(data)) {
            assertThat(server.run("snapshot", "restore", "w", "first", "--name", "restored")
                            .exit())
                    .isZero();
            for (String world : List.of("w", "clone", "restored")) {
                // The neighbour goes first, since nothing in it tells that it is wrong.
                for (int x : List.of(0, 3, 6, 9, 12, 15)) {
                    assertThat(light(server, world, x + 1).block(1))
                            .as("%s, beside %d", world, x)
                            .containsOnly(0);
                    assertThat(light(server, world, x).block(1))
                            .as("%s, in %d", world, x)
                            .containsOnly(0);
                }
                for (int x : List.of(19, 22)) {
                    assertThat(light(server, world, x + 1).blockAt(Cells.block(0, 16, 8)))
                            .isEqualTo(14);
                    assertThat(light(server, world, x).blockAt(Cells.block(15, 16, 8)))
                            .isEqualTo(15);
                }
            }
        }
    }

    @Test
    void onlyChunksThatMayBeWrongAreRewrittenAndOnlyOnce() throws IOException {
        Path regions = data.resolve("worlds/w/region");
        Map<ChunkPos, Payload> before = PlainAnvil.read(regions);
        try (var server = new TestServer(data)) {
            before.keySet().forEach(pos -> light(server, "w", pos.x()));
        }
        Map<ChunkPos, Payload> after = PlainAnvil.read(regions);
        assertThat(before.keySet())
                .filteredOn(pos ->
                        Arrays.equals(before.get(pos).bytes(), after.get(pos).bytes()))
                .extracting(ChunkPos::x)
                .containsExactly(17, 22, 23, 25);
        assertThat(PlainAnvil.finished(regions, true).values())
                .hasSameSizeAs(before.values())
                .allMatch(chunk -> chunk.light() != null);
    }

    @Test
    void anExportHoldsNoLightThatMayBeWrong(@TempDir Path temp) throws IOException {
        Map<ChunkPos, Payload> before = PlainAnvil.read(data.resolve("worlds/w/region"));
        Path out = temp.resolve("out");
        try (var server = new TestServer(data)) {
            assertThat(server.run("export", "w", out.toString()).exit()).isZero();
        }
        Map<ChunkPos, Payload> exported = PlainAnvil.read(out.resolve("region"));
        assertThat(exported).containsOnlyKeys(before.keySet());
        exported.forEach((pos, payload) -> {
            var chunk = ChunkDecoder.finished(payload, pos, true);
            boolean right = List.of(17, 22, 23, 25).contains(pos.x());
            assertThat(chunk.light() != null).as("chunk %s is lit", pos).isEqualTo(right);
            assertThat(chunk.storesSky()).as("chunk %s has arrays", pos).isEqualTo(right);
            assertThat(ChunkEncoder.encodeBare(chunk.chunk()).inflate())
                    .isEqualTo(ChunkEncoder.encodeBare(ChunkDecoder.finished(before.get(pos), pos, true)
                                    .chunk())
                            .inflate());
        });
        PlainAnvil.read(data.resolve("worlds/w/region"))
                .forEach((pos, kept) ->
                        assertThat(kept.bytes()).isEqualTo(before.get(pos).bytes()));
    }

    private static ChunkLight light(TestServer server, String world, int x) {
        ChunkBytes bytes = ChunkServiceGrpc.newBlockingStub(server.shard(null))
                .load(LoadRequest.newBuilder()
                        .setDimension(DimensionName.newBuilder()
                                .setWorld(WorldName.newBuilder().setName(world)))
                        .setChunk(ChunkCoordinates.newBuilder().setX(x))
                        .build())
                .getChunk()
                .getBytes();
        var payload = new Payload(
                Compression.byId(bytes.getCompression()), bytes.getData().toByteArray());
        return ChunkDecoder.finished(payload, new ChunkPos(x, 0), true).light();
    }
}
