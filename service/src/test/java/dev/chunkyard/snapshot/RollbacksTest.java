package dev.chunkyard.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.ReferenceLight;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.IntBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RollbacksTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final List<ChunkPos> CHUNKS = ORIGIN.around(1);
    private static final List<BlockState> BLOCKS = Stream.of("air", "glowstone", "chest", "create:cog")
            .map(BlockState::parse)
            .toList();

    @TempDir
    Path data;

    private TestStore test;
    private Snapshots snapshots;
    private Rollbacks rollbacks;
    private World world;

    @BeforeEach
    void open() throws IOException {
        Terrain.write(
                data.resolve("worlds/w"),
                1,
                pos -> ChunkData.of(pos, -1, Terrain.flat(pos).sections().subList(3, 5)));
        test = new TestStore(data);
        snapshots = test.store.snapshots();
        rollbacks = test.store.rollbacks();
        world = test.store.catalogue().open("w");
    }

    @AfterEach
    void close() throws IOException {
        world.close();
        test.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void exactlyTheAreaGoesBackWithItsLightAndThatCanBeUndone(int seed) throws IOException {
        Random random = new Random(seed);
        Map<ChunkPos, ChunkData> then = scramble(random);
        Snapshot snapshot = snapshot();
        Map<ChunkPos, ChunkData> now = scramble(random);
        Box area = new Box(
                random.nextInt(-15, 0),
                random.nextInt(-15, 0),
                random.nextInt(-15, 0),
                random.nextInt(8, 31),
                random.nextInt(4, 15),
                random.nextInt(8, 31));

        Difference preview = rollbacks.preview(plan(snapshot, area), ProgressListener.NONE);
        assertSame(now);
        Rollbacks.Done done = rollbacks.run(plan(snapshot, area), ProgressListener.NONE);

        Map<ChunkPos, ChunkData> after = chunks();
        Map<ChunkPos, ChunkLight> light = ReferenceLight.compute(after, true);
        long changed = 0;
        for (ChunkPos pos : CHUNKS) {
            for (int cell = -4096; cell < 4096; cell++) {
                ChunkData expected = (area.contains(pos, cell) ? then : now).get(pos);
                if (!cell(after.get(pos), cell).equals(cell(expected, cell)))
                    throw new AssertionError("cell " + cell + " of " + pos);
                if (!cell(expected, cell).equals(cell(now.get(pos), cell))) changed++;
                if (!area.contains(pos, cell) && !biome(after.get(pos), cell).equals(biome(now.get(pos), cell)))
                    throw new AssertionError("biome at " + cell + " of " + pos);
            }
            assertThat(after.get(pos).tags()).isEqualTo(now.get(pos).tags());
            assertThat(test.chunk("w", pos).light().hash())
                    .isEqualTo(light.get(pos).hash());
        }
        assertThat(biome(after.get(ORIGIN), 0)).isEqualTo(biome(then.get(ORIGIN), 0));
        assertThat(done.difference().blocks())
                .isEqualTo(changed)
                .isEqualTo(preview.blocks())
                .isPositive();

        rollbacks.run(plan(done.undo(), area), ProgressListener.NONE);
        assertSame(now);
    }

    @Test
    void aWholeWorldGoesBackPastAClaimAndNewerChunksStay() throws IOException {
        Map<ChunkPos, ChunkData> then = scramble(new Random(1));
        Snapshot snapshot = snapshot();
        scramble(new Random(2));
        ChunkPos newer = new ChunkPos(40, 40);
        test.save("w", TestStore.creating(Terrain.flat(newer)));
        assertThat(test.store
                        .claims()
                        .acquire(world, null, "shard", UUID.randomUUID(), 1, 60_000)
                        .granted())
                .isTrue();

        Difference difference = rollbacks
                .run(plan(snapshot, Box.EVERYWHERE), ProgressListener.NONE)
                .difference();

        assertSame(then);
        assertThat(difference.newer().examples()).containsExactly("chunk 40,40 of minecraft:overworld");
        assertThat(test.load("w", newer)).isInstanceOf(Loaded.Found.class);
    }

    @Test
    void editsFromBeforeItAreRefusedInsideTheAreaOnly() throws IOException {
        rollbacks.run(plan(snapshot(), new Box(0, 0, 0, 3, 3, 3)), ProgressListener.NONE);
        BlockState tnt = BlockState.parse("tnt");
        ChunkEdit late = ChunkEdit.builder()
                .block(Cells.block(3, 3, 3), BlockState.AIR, tnt)
                .block(Cells.block(4, 3, 3), BlockState.AIR, tnt)
                .build();

        test.save("w", Batch.Item.of(ORIGIN, late));

        assertThat(chunks().get(ORIGIN).block(Cells.block(3, 3, 3))).isEqualTo(BlockState.AIR);
        assertThat(chunks().get(ORIGIN).block(Cells.block(4, 3, 3))).isEqualTo(tnt);
    }

    @Test
    void whileItRunsEveryChangeInsideIsRefusedAndItCountsOnlyAtItsEnd() throws IOException {
        ChunkEdit edit = ChunkEdit.builder()
                .block(Cells.block(3, 3, 3), BlockState.AIR, BlockState.parse("tnt"))
                .build();
        Batch.Item upToDate = new Batch.Item(ORIGIN, EditCodec.encode(edit), null, false, 0, 1);
        List<SaveResult> meanwhile = new ArrayList<>();
        rollbacks.run(plan(snapshot(), new Box(0, 0, 0, 3, 3, 3)), (_, _, _) -> {
            try {
                meanwhile.add(test.save("w", upToDate));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        assertThat(meanwhile)
                .isNotEmpty()
                .allMatch(answer ->
                        answer.rollbacks() == 0 && answer.chunks().getFirst().refused().length > 0);
        SaveResult after = test.save("w", upToDate);
        assertThat(after.rollbacks()).isEqualTo(1);
        assertThat(after.chunks().getFirst().refused()).isEmpty();
    }

    @Test
    void aLostChunkComesBackAndADamagedOneIsReported() throws IOException {
        Snapshot snapshot = snapshot();
        test.store.admin().delete(world);
        PlainAnvil.write(
                data.resolve("worlds/w/region"), new ChunkPos(1, 1), new Payload(Compression.ZLIB, new byte[9]));
        world = test.store.catalogue().open("w");

        Difference difference = rollbacks
                .run(plan(snapshot, new Box(0, -64, 0, 31, 319, 20)), ProgressListener.NONE)
                .difference();

        assertThat(difference.chunks()).isEqualTo(2);
        assertThat(test.chunk("w", ORIGIN).chunk().block(-1)).isEqualTo(BlockState.parse("stone"));
        assertThat(difference.skipped().examples())
                .satisfiesExactly(
                        lost -> assertThat(lost).contains("0,1", "only part"),
                        damaged -> assertThat(damaged).contains("1,1", "damaged"));
    }

    @Test
    void neitherSnapshotOfAnInterruptedRollbackIsLostToRetentionOrADeletionMeanwhile() throws IOException {
        Snapshot target = snapshots.create(world, "old", Snapshot.Cause.SCHEDULED);
        assertThatThrownBy(() -> rollbacks.run(plan(target, Box.EVERYWHERE), (_, _, _) -> {
                    assertThatThrownBy(() -> snapshots.delete(snapshots.of(world.id()).stream()
                                    .filter(snapshot -> !snapshot.equals(target))
                                    .findAny()
                                    .orElseThrow()))
                            .hasMessageContaining("try again");

                    throw new IllegalStateException("halfway");
                }))
                .hasMessage("halfway");
        snapshots.create(world, "young", Snapshot.Cause.SCHEDULED);
        InstantSource later = InstantSource.offset(InstantSource.system(), Duration.ofDays(1));
        SnapshotSchedule schedule = new SnapshotSchedule(
                test.store.catalogue(),
                test.store.placement(),
                snapshots,
                new SnapshotPolicy(Duration.ofHours(1), SnapshotPolicy.DEFAULT.worlds(), 1, 0, 0),
                later,
                test.registry);

        schedule.runDue(() -> true);
        assertThat(snapshots.of(world.ref().id())).contains(target);
        rollbacks.run(plan(target, Box.EVERYWHERE), ProgressListener.NONE);
        schedule.runDue(() -> true);
        assertThat(snapshots.of(world.ref().id())).doesNotContain(target);
    }

    @Test
    void chunksThatAreTooLargeForOneCommitGoBackInSeveral() throws IOException {
        Nbt large = Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(new byte[6 << 20]));
        for (ChunkPos pos : CHUNKS)
            test.save(
                    "w",
                    Batch.Item.of(
                            pos, ChunkEdit.builder().tag("map", null, large).build()));
        Snapshot snapshot = snapshot();
        for (ChunkPos pos : CHUNKS)
            test.save(
                    "w",
                    Batch.Item.of(
                            pos, ChunkEdit.builder().tag("map", large, null).build()));

        assertThat(rollbacks
                        .run(plan(snapshot, Box.EVERYWHERE), ProgressListener.NONE)
                        .difference()
                        .tags())
                .isEqualTo(9);
        assertThat(chunks().values())
                .allMatch(chunk -> large.equals(chunk.tags().get("map")));
    }

    /** Changes a tenth of the blocks, every biome and a tag in each chunk. */
    @CanIgnoreReturnValue
    private Map<ChunkPos, ChunkData> scramble(Random random) throws IOException {
        for (ChunkData chunk : chunks().values()) {
            ChunkEdit.Builder edit = ChunkEdit.builder();
            for (int cell = -4096; cell < 4096; cell += random.nextInt(1, 20)) {
                BlockState block = BLOCKS.get(random.nextInt(BLOCKS.size()));
                BlockEntity entity = block.name().endsWith("chest")
                        ? BlockEntity.of(
                                "minecraft:chest",
                                CompoundBinaryTag.builder()
                                        .putInt("gold", random.nextInt())
                                        .build())
                        : null;
                edit.block(cell, chunk.block(cell), block, chunk.entities().get(cell), entity);
            }
            String biome = "test:b" + random.nextInt(1_000_000);
            for (int cell = -64; cell < 64; cell++)
                edit.biome(cell, chunk.section(cell >> 6).biomes().get(cell & 63), biome);
            edit.tag("owner", chunk.tags().get("owner"), Nbt.of(IntBinaryTag.intBinaryTag(random.nextInt())));
            test.save("w", Batch.Item.of(chunk.pos(), edit.build()));
        }
        return chunks();
    }

    private void assertSame(Map<ChunkPos, ChunkData> expected) throws IOException {
        chunks().forEach((pos, chunk) -> assertThat(
                        ChunkEdit.between(chunk, expected.get(pos)).size())
                .as("changes in %s", pos)
                .isZero());
    }

    private Map<ChunkPos, ChunkData> chunks() throws IOException {
        Map<ChunkPos, ChunkData> chunks = new TreeMap<>();
        for (ChunkPos pos : CHUNKS) chunks.put(pos, test.chunk("w", pos).chunk());
        return chunks;
    }

    private Snapshot snapshot() throws IOException {
        return snapshots.create(world, null, Snapshot.Cause.MANUAL);
    }

    private Rollbacks.Plan plan(Snapshot to, Box area) throws IOException {
        return new Rollbacks.Plan(world, List.of(world.dimension("")), area, to);
    }

    private static List<Object> cell(ChunkData chunk, int cell) {
        return Arrays.asList(chunk.block(cell), chunk.entities().get(cell));
    }

    private static String biome(ChunkData chunk, int cell) {
        return chunk.section(cell >> 12)
                .biomes()
                .get((((cell >> 10) & 3) << 4) | (((cell >> 6) & 3) << 2) | ((cell >> 2) & 3));
    }
}
