package dev.chunkyard.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import dev.chunkyard.world.WorldRef;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GroupTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);

    @TempDir
    Path data;

    @Test
    void aTorchAtARegionCornerLightsAllFourRegionsAndItsRemovalRestoresTheLight() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 2, Terrain::flat);
        List<ChunkPos> corner = List.of(ORIGIN, new ChunkPos(-1, 0), new ChunkPos(0, -1), new ChunkPos(-1, -1));
        try (TestStore test = new TestStore(data)) {
            Map<ChunkPos, Long> before = new HashMap<>();
            for (ChunkPos pos : corner)
                before.put(pos, test.chunk("w", pos).light().hash());
            test.set("w", 0, 0, 0, "torch");
            for (ChunkPos pos : corner) {
                assertThat(test.chunk("w", pos).light().blockAt(Cells.block(pos.x(), 0, pos.z())))
                        .isEqualTo(14 + pos.x() + pos.z());
            }
            test.set("w", 0, 0, 0, "air");
            for (ChunkPos pos : corner)
                assertThat(test.chunk("w", pos).light().hash()).isEqualTo(before.get(pos));
        }
    }

    @Test
    void sixteenWritersOnOverlappingAreasEndInTheReferenceLight() throws Exception {
        Terrain.write(data.resolve("worlds/w"), 2, Terrain::hills);
        List<String> blocks =
                List.of("air", "stone", "glowstone", "torch", "water", "oak_slab[type=top]", "oak_leaves");
        try (TestStore test = new TestStore(data);
                ExecutorService writers = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<?>> done = new ArrayList<>();
            for (int seed = 0; seed < 16; seed++) {
                Random random = new Random(seed);
                done.add(writers.submit(() -> {
                    for (int i = 0; i < 60; i++) {
                        test.set(
                                "w",
                                random.nextInt(-20, 20),
                                random.nextInt(50, 85),
                                random.nextInt(-20, 20),
                                blocks.get(random.nextInt(blocks.size())));
                        if (random.nextInt(100) == 0) test.store.checkpoints().run();
                    }
                    return null;
                }));
            }
            for (Future<?> writer : done) writer.get();
            Map<ChunkPos, ChunkData> world = new HashMap<>();
            for (ChunkPos pos : ORIGIN.around(2))
                world.put(pos, test.chunk("w", pos).chunk());
            for (var expected : ReferenceLight.compute(world, true).entrySet()) {
                assertThat(test.chunk("w", expected.getKey()).light().hash())
                        .as("chunk %s", expected.getKey())
                        .isEqualTo(expected.getValue().hash());
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Compression.class)
    void readsEveryCompressionInlineAndExternal(Compression compression) throws IOException {
        Path folder = data.resolve("worlds/w/region");
        ChunkData small = Terrain.hills(ORIGIN);
        ChunkData large = Terrain.flat(new ChunkPos(1, 0)).with(chest(2 << 20));
        for (ChunkData chunk : List.of(small, large)) {
            PlainAnvil.write(
                    folder,
                    chunk.pos(),
                    Payload.compress(
                            compression, ChunkEncoder.encode(chunk, null).inflate()));
        }
        for (int run = 0; run < 2; run++) {
            try (TestStore test = new TestStore(data)) {
                for (ChunkData chunk : List.of(small, large))
                    assertThat(ChunkEdit.between(
                                            chunk, test.chunk("w", chunk.pos()).chunk())
                                    .isEmpty())
                            .isTrue();
            }
        }
    }

    @Test
    void fiveMebibytesOfIncompressibleDataSurviveARestartAndLeaveNoFileWhenRemoved() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 0, Terrain::flat);
        ChunkEdit chest = chest(5 << 20);
        try (TestStore test = new TestStore(data)) {
            test.save("w", Batch.Item.of(ORIGIN, chest));
        }
        assertThat(data.resolve("worlds/w/region/c.0.0.mcc")).exists();
        try (TestStore test = new TestStore(data)) {
            assertThat(test.chunk("w", ORIGIN).chunk().entities())
                    .containsExactly(Map.entry(0, chest.entity(0).after()));
            test.set("w", 0, 0, 0, "air");
        }
        assertThat(data.resolve("worlds/w/region/c.0.0.mcc")).doesNotExist();
    }

    @Test
    void damagedAndOldChunksAreNamedAndNeverOverwrittenWhileTheirNeighboursLoad() throws IOException {
        Path folder = Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat).resolve("region");
        ChunkPos old = new ChunkPos(1, 0);
        PlainAnvil.write(folder, ORIGIN, new Payload(Compression.ZLIB, new byte[] {1, 2, 3}));
        PlainAnvil.write(
                folder,
                old,
                PlainAnvil.payload(
                        CompoundBinaryTag.builder()
                                .putInt("DataVersion", 2586)
                                .put("Level", CompoundBinaryTag.empty())
                                .build(),
                        Compression.ZLIB));
        Map<ChunkPos, Payload> before = PlainAnvil.read(folder);
        try (TestStore test = new TestStore(data)) {
            assertThat(((Loaded.Unusable) test.load("w", ORIGIN)).cause()).isInstanceOf(Decoded.Damaged.class);
            assertThat(((Loaded.Unusable) test.load("w", old)).cause().explanation())
                    .contains("before Minecraft 1.18", "2586");
            assertThat(test.save("w", TestStore.creating(Terrain.flat(ORIGIN)), TestStore.creating(Terrain.flat(old)))
                            .chunks())
                    .allMatch(part -> part.outcome() == SaveResult.Outcome.FAILED);
            assertThat(test.set("w", 20, 0, 20, "torch").outcome()).isEqualTo(SaveResult.Outcome.MERGED);
        }
        for (ChunkPos pos : List.of(ORIGIN, old))
            assertThat(PlainAnvil.read(folder).get(pos).bytes())
                    .isEqualTo(before.get(pos).bytes());
    }

    @Test
    void evictingRegionsAndChunksBreaksNoCall() throws Exception {
        var tiny = new Settings(2, 2 << 20, 2, Duration.ofMillis(20), 1 << 20, 0, 1, Duration.ofSeconds(30));
        try (TestStore test = new TestStore(new LocalDisk(), data, tiny);
                ExecutorService shards = Executors.newVirtualThreadPerTaskExecutor()) {
            test.store.admin().create("w");
            List<Callable<Object>> work = IntStream.range(0, 24)
                    .<Callable<Object>>mapToObj(region -> () -> {
                        ChunkPos pos = new ChunkPos(region * 32, 0);
                        test.save("w", TestStore.creating(Terrain.hills(pos)));
                        for (int y = 100; y < 110; y++) test.set("w", pos.x() * 16, y, 0, "glowstone");
                        for (int y = 100; y < 110; y++)
                            assertThat(test.chunk("w", pos)
                                            .chunk()
                                            .block(Cells.block(0, y, 0))
                                            .name())
                                    .isEqualTo("minecraft:glowstone");
                        return null;
                    })
                    .toList();
            for (Future<Object> done : shards.invokeAll(work)) done.get();
            test.store.checkpoints().run();
            assertThat(test.store.regions().size()).isLessThanOrEqualTo(3);
        }
    }

    @Test
    void aCloneSharesFilesUntilEitherSideChanges() throws IOException {
        Terrain.write(data.resolve("worlds/template"), 0, Terrain::flat);
        try (TestStore test = new TestStore(data)) {
            test.set("template", 1, 1, 1, "gold_block");
            try (World template = test.store.catalogue().open("template")) {
                assertThat(test.store.admin().createFrom(template, "island")).isTrue();
                assertThat(test.store.admin().createFrom(template, "island")).isFalse();
            }
            assertThat(Files.isSameFile(
                            data.resolve("worlds/template/region/r.0.0.mca"),
                            data.resolve("worlds/island/region/r.0.0.mca")))
                    .isTrue();
            test.set("island", 1, 1, 1, "dirt");
        }
        try (TestStore test = new TestStore(data)) {
            assertThat(test.chunk("template", ORIGIN)
                            .chunk()
                            .block(Cells.block(1, 1, 1))
                            .name())
                    .isEqualTo("minecraft:gold_block");
            assertThat(test.chunk("island", ORIGIN)
                            .chunk()
                            .block(Cells.block(1, 1, 1))
                            .name())
                    .isEqualTo("minecraft:dirt");
        }
    }

    @Test
    void nothingMeantForARenamedOrDeletedWorldReachesItsSuccessor() throws IOException {
        Terrain.write(data.resolve("worlds/a"), 0, Terrain::flat);
        try (TestStore test = new TestStore(data)) {
            test.set("a", 1, 1, 1, "gold_block");
            WorldRef first;
            try (World world = test.store.catalogue().open("a")) {
                first = world.ref();
                test.store.admin().rename(world, "b");
            }
            test.store.admin().create("a");
            assertThatThrownBy(() -> test.store.catalogue().open(first))
                    .hasMessageContaining("deleted, renamed or replaced");
            assertThat(test.load("a", ORIGIN)).isInstanceOf(Loaded.Absent.class);
            assertThat(test.chunk("b", ORIGIN)
                            .chunk()
                            .block(Cells.block(1, 1, 1))
                            .name())
                    .isEqualTo("minecraft:gold_block");
            test.set("b", 2, 2, 2, "dirt");
            try (World world = test.store.catalogue().open("b")) {
                test.store.admin().delete(world);
            }
            assertThat(test.store.catalogue().names()).containsExactly("a");
        }
    }

    private static ChunkEdit chest(int bytes) {
        byte[] noise = new byte[bytes];
        new Random(1).nextBytes(noise);
        BlockEntity entity = BlockEntity.of(
                "minecraft:chest",
                CompoundBinaryTag.builder().putByteArray("noise", noise).build());
        return ChunkEdit.builder()
                .block(0, BlockState.AIR, BlockState.parse("chest"), null, entity)
                .build();
    }
}
