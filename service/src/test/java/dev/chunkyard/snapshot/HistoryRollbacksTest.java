package dev.chunkyard.snapshot;

import static dev.chunkyard.history.Builders.chestOf;
import static dev.chunkyard.history.Builders.player;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.command.Actor;
import dev.chunkyard.command.ChangesSince;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RollbackPlan;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.history.Builders;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import net.kyori.adventure.nbt.IntBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryRollbacksTest {
    private static final Actor ANN = player("ann");
    private static final Actor BOB = player("bob");
    private static final Actor EVE = player("eve");
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);

    private final AtomicLong now = new AtomicLong(1_800_000_000_000L);

    @TempDir
    Path data;

    private TestStore test;
    private Builders builders;
    private World world;

    @BeforeEach
    void start() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
        open();
    }

    @AfterEach
    void close() throws IOException {
        world.close();
        test.close();
    }

    @Test
    void onlyThePlayersChangesGoAndWhatOthersChangedSinceIsReported() throws IOException {
        builders.set(EVE, 0, 0, 0, "sand");
        builders.set(ANN, 1, 0, 0, "chest", chestOf(64));
        builders.set(ANN, 2, 0, 0, "chest", chestOf(5));
        long since = now.addAndGet(1000);
        builders.set(EVE, 1, 0, 0, "chest", chestOf(0));
        builders.set(EVE, 2, 0, 0, "air");
        builders.set(EVE, 3, 0, 0, "tnt");
        builders.set(EVE, 3, 0, 0, "lava");
        builders.set(EVE, 4, 0, 0, "tnt");
        builders.set(BOB, 4, 0, 0, "dirt");
        builders.set(BOB, 4, 0, 0, "tnt");
        builders.set(BOB, 5, 0, 0, "dirt");

        Difference preview = test.store.rollbacks().preview(plan(EVE, since), ProgressListener.NONE);
        assertThat(row()).containsExactly("sand", "chest", "air", "lava", "tnt", "dirt");
        Difference done = run(plan(EVE, since)).difference();

        assertThat(row()).containsExactly("sand", "chest", "chest", "air", "tnt", "dirt");
        assertThat(builders.chunk(ORIGIN).entities())
                .containsEntry(1, chestOf(64))
                .containsEntry(2, chestOf(5));
        for (Difference difference : List.of(preview, done)) {
            assertThat(difference.blocks()).isEqualTo(3);
            assertThat(difference.left().examples()).containsExactly("4,0,0 of minecraft:overworld, by bob");
        }
    }

    @Test
    void twoGriefersAreUndoneInTurnAndARollbackCanBeUndoneAndDoneAgain() throws IOException {
        builders.set(ANN, 0, 0, 0, "dirt");
        builders.set(BOB, 0, 0, 0, "sand");
        builders.set(EVE, 0, 0, 0, "tnt");
        builders.set(BOB, 1, 0, 0, "sand");

        run(plan(EVE, 0));
        assertThat(row()).startsWith("sand", "sand");
        assertThat(run(plan(EVE, 0)).difference().blocks()).isZero();
        Rollbacks.Done second = run(plan(BOB, 0));
        assertThat(row()).startsWith("dirt", "air");

        builders.set(ANN, 1, 0, 0, "glass");
        run(plan(
                test.store
                        .history()
                        .actor(world.ref(), "rollback:" + second.undo().name()),
                0));
        assertThat(row()).startsWith("sand", "glass");
        run(plan(BOB, 0));
        assertThat(row()).startsWith("dirt", "glass");
    }

    @Test
    void undoingAPlayerRefusesNobodysEdits() throws IOException {
        builders.set(EVE, 0, 0, 0, "tnt");
        ChunkEdit honest = ChunkEdit.builder()
                .block(1, BlockState.AIR, BlockState.parse("dirt"))
                .build();

        test.store.rollbacks().run(plan(EVE, 0), (_, _, _) -> {
            try {
                builders.save(Batch.Item.of(ORIGIN, honest));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        test.set("w", 2, 0, 0, "glass");

        assertThat(row()).startsWith("air", "dirt", "glass");
    }

    @Test
    void aTimeNeedsNoSnapshotAndTakesBiomesTagsAndNewChunks() throws IOException {
        builders.set(ANN, 0, 0, 0, "chest", chestOf(3));
        ChunkData then = builders.chunk(ORIGIN);
        long since = now.addAndGet(1000);
        ChunkPos fresh = new ChunkPos(40, 40);
        builders.save(TestStore.creating(Terrain.flat(fresh)));
        builders.set(BOB, 640, -1, 640, "air");
        builders.set(EVE, 0, 0, 0, "air");
        builders.set(null, 0, 0, 0, "lava");
        builders.save(
                null,
                ORIGIN,
                ChunkEdit.builder()
                        .biome(0, then.section(0).biomes().get(0), "minecraft:desert")
                        .tag("owner", null, Nbt.of(IntBinaryTag.intBinaryTag(7)))
                        .build());

        Difference difference = run(plan(null, since)).difference();

        assertThat(ChunkEdit.between(then, builders.chunk(ORIGIN)).size()).isZero();
        assertThat(builders.block(640, -1, 640)).isEqualTo("stone");
        assertThat(List.of(difference.blocks(), difference.biomeCells(), difference.tags()))
                .containsExactly(2L, 1L, 1L);
    }

    @Test
    void aTimeBeforeWhatIsKeptIsRefused() throws IOException {
        long since = now.get();
        builders.set(EVE, 0, 0, 0, "tnt");
        now.addAndGet(Duration.ofDays(31).toMillis());
        builders.set(EVE, 1, 0, 0, "tnt");
        test.store.indexer().tidy();

        assertThatThrownBy(() -> run(plan(null, since))).hasMessageContaining("reaches back only to");
        assertThat(row()).startsWith("tnt", "tnt");
    }

    @Test
    void aTimeThatWasDroppedJustAsItsRollbackBeganChangesNothing() throws IOException {
        long since = now.get();
        builders.set(EVE, 0, 0, 0, "tnt");
        now.addAndGet(Duration.ofDays(31).toMillis());
        builders.set(EVE, 1, 0, 0, "tnt");
        test.store.indexer().tidy();

        builders.log(Command.newBuilder()
                .setBeginRollback(RollbackPlan.newBuilder()
                        .setWorld(Fields.of(world.id()))
                        .addDimensions(Names.OVERWORLD)
                        .setArea(Fields.of(Box.EVERYWHERE))
                        .setUndo("undo")
                        .setChanges(ChangesSince.newBuilder().setSinceMillis(since))));
        test.store.rollbacks().resume(() -> true);
        test.set("w", 2, 0, 0, "glass");

        assertThat(row()).startsWith("tnt", "tnt", "glass");
    }

    @Test
    void aPlayerIsNotForgottenHalfwayThroughTheirRollback() throws IOException {
        builders.set(EVE, 0, 0, 0, "tnt");
        List<Throwable> refusals = new ArrayList<>();

        test.store
                .rollbacks()
                .run(
                        plan(EVE, 0),
                        (_, _, _) -> refusals.add(
                                catchThrowable(() -> test.store.history().forget("eve"))));

        assertThat(refusals.getFirst()).hasMessageContaining("is being rolled back");
        assertThat(test.store.history().forget("eve")).isEqualTo(EVE);
    }

    @Test
    void severalAreasGoBackAndEachRefusesOlderEdits() throws IOException {
        long since = now.addAndGet(1000);
        for (int x = 0; x < 6; x++) builders.set(EVE, x, 0, 0, "tnt");

        Rollbacks.Done done = run(plan(
                null,
                since,
                Box.between(0, 0, 0, 1, 0, 0),
                Box.between(1, 0, 0, 1, 0, 0),
                Box.between(4, 0, 0, 4, 0, 0)));
        for (int x : new int[] {3, 4}) test.set("w", x, 0, 0, "glass");

        assertThat(done.difference().blocks()).isEqualTo(3);
        assertThat(row()).containsExactly("air", "air", "tnt", "glass", "air", "tnt");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "red_bed[part=foot,facing=west]; -1;0;0",
                "red_bed[part=head,facing=south]; 0;0;-1",
                "oak_door[half=lower]; 0;1;0",
                "oak_door[half=upper]; 0;-1;0",
                "chest[type=left,facing=north]; 1;0;0",
                "chest[type=right,facing=east]; 0;0;-1"
            })
    void thePreviewNamesABlockThatTheEdgeCutsInTwo(String block, int x, int y, int z) throws IOException {
        builders.set(EVE, 0, 0, 0, block);
        Box half = Box.between(0, 0, 0, -x, -y, -z);

        assertThat(cut(half)).singleElement().asString().endsWith(" at 0,0,0 of minecraft:overworld");
        assertThat(cut(half, Box.between(x, y, z, x, y, z))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void oneThatIsInterruptedEndsAfterARestartAndKeepsItsHistoryMeanwhile(boolean ofPlayer) throws IOException {
        long since = now.addAndGet(1000);
        for (int x : new int[] {-1, 0}) {
            builders.set(EVE, x, 0, 0, "tnt");
            builders.set(EVE, x, 0, 0, "air");
            builders.set(EVE, x, 0, 0, "lava");
        }
        assertThatThrownBy(() -> test.store.rollbacks().run(plan(ofPlayer ? EVE : null, since), (_, _, _) -> {
                    test.store.leadership().stop();
                    throw new IllegalStateException("cut short");
                }))
                .hasMessage("cut short");
        assertThat(List.of(builders.block(-1, 0, 0), builders.block(0, 0, 0))).containsExactly("air", "lava");
        now.addAndGet(Duration.ofDays(31).toMillis());
        test.store.indexer().tidy();

        close();
        open();
        test.store.rollbacks().resume(() -> true);

        assertThat(List.of(builders.block(-1, 0, 0), builders.block(0, 0, 0))).containsExactly("air", "air");
    }

    private void open() throws IOException {
        test = new TestStore(new LocalDisk(), data, Settings.defaults(), () -> Instant.ofEpochMilli(now.get()));
        builders = new Builders(test.store, "w");
        world = test.store.catalogue().open("w");
    }

    private List<String> cut(Box... areas) throws IOException {
        return test.store
                .rollbacks()
                .preview(plan(EVE, 0, areas), ProgressListener.NONE)
                .cut()
                .examples();
    }

    private Rollbacks.Plan plan(Actor actor, long since, Box... areas) throws IOException {
        ChangesSince.Builder changes = ChangesSince.newBuilder().setSinceMillis(since);
        if (actor != null) changes.setActor(actor);
        return new Rollbacks.Plan(
                world,
                List.of(world.dimension("")),
                areas.length == 0 ? List.of(Box.EVERYWHERE) : List.of(areas),
                new Rollbacks.Goal.Without(changes.build()));
    }

    @CanIgnoreReturnValue
    private Rollbacks.Done run(Rollbacks.Plan plan) throws IOException {
        return test.store.rollbacks().run(plan, ProgressListener.NONE);
    }

    /** The blocks from x = 0 to 5. */
    private List<String> row() throws IOException {
        ChunkData chunk = builders.chunk(ORIGIN);
        return IntStream.range(0, 6)
                .mapToObj(x -> chunk.block(Cells.block(x, 0, 0)).name().replace("minecraft:", ""))
                .toList();
    }
}
