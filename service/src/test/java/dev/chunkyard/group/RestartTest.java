package dev.chunkyard.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Payload;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RestartTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final int CELL = Cells.block(1, 1, 1);

    @TempDir
    Path data;

    @BeforeEach
    void writeWorld() throws IOException {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
    }

    /** Putting back air is the hard case: applied again, the retry would find the value that it started from. */
    @ParameterizedTest
    @ValueSource(strings = {"air", "gold_block"})
    void aRetryAfterACleanRestartAndAnotherShardsEditAppliesOnce(String later) throws IOException {
        UUID connection = UUID.randomUUID();
        SaveResult first;
        try (TestStore test = new TestStore(data)) {
            first = placeStone(test, new Batch.Id(connection, 1, 1, 0));
        }
        try (TestStore test = new TestStore(data)) {
            test.set("w", 1, 1, 1, later);
        }
        try (TestStore test = new TestStore(data)) {
            assertThat(placeStone(test, new Batch.Id(connection, 1, 1, 5000)))
                    .usingRecursiveComparison()
                    .isEqualTo(first);
            assertThat(test.chunk("w", ORIGIN).chunk().block(CELL)).isEqualTo(BlockState.parse(later));
        }
    }

    @Test
    void aRetryWhoseAnswerIsForgottenIsRefusedAndNotApplied() throws IOException {
        UUID connection = UUID.randomUUID();
        try (TestStore test = new TestStore(data)) {
            placeStone(test, new Batch.Id(connection, 1, 1, 0));
            placeStone(test, new Batch.Id(connection, 2, 2, 0));
            test.set("w", 1, 1, 1, "air");
        }
        try (TestStore test = new TestStore(data)) {
            assertThat(catchThrowableOfType(Refusal.class, () -> placeStone(test, new Batch.Id(connection, 1, 1, 0)))
                            .kind())
                    .isEqualTo(Refusal.Kind.OUTCOME_UNKNOWN);
            assertThat(test.chunk("w", ORIGIN).chunk().block(CELL)).isEqualTo(BlockState.AIR);
        }
    }

    @Test
    void aWorldThatAnEditorRewroteWhileTheServerWasStoppedIsServedAsTheEditorLeftIt() throws IOException {
        Path folder = data.resolve("worlds/w/region");
        try (TestStore test = new TestStore(data)) {
            test.set("w", 1, 1, 1, "stone");
            test.set("w", 17, 1, 1, "stone");
        }
        // As an editor does: every chunk moves, one is replaced without light or our notes, and one is removed.
        SortedMap<ChunkPos, Payload> chunks = PlainAnvil.read(folder);
        chunks.put(
                ORIGIN,
                ChunkEncoder.encode(
                        Terrain.flat(ORIGIN)
                                .with(ChunkEdit.builder()
                                        .block(CELL, BlockState.AIR, BlockState.parse("torch"))
                                        .build()),
                        null));
        chunks.remove(new ChunkPos(1, 0));
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) Files.delete(file);
        }
        for (var chunk : chunks.reversed().entrySet()) PlainAnvil.write(folder, chunk.getKey(), chunk.getValue());

        try (TestStore test = new TestStore(data)) {
            assertThat(test.chunk("w", new ChunkPos(-1, 0)).light().blockAt(Cells.block(-1, 1, 1)))
                    .isEqualTo(12);
            assertThat(test.chunk("w", ORIGIN).chunk().block(CELL).name()).isEqualTo("minecraft:torch");
            assertThat(test.load("w", new ChunkPos(1, 0))).isInstanceOf(Loaded.Absent.class);
            assertThat(test.set("w", 1, 1, 1, "dirt").refused()).isEmpty();
        }
    }

    private static SaveResult placeStone(TestStore test, Batch.Id id) throws IOException {
        Batch.Item item = Batch.Item.of(
                ORIGIN,
                ChunkEdit.builder()
                        .block(CELL, BlockState.AIR, BlockState.parse("stone"))
                        .build());
        try (World world = test.store.catalogue().open("w")) {
            return test.store
                    .commits()
                    .save(
                            new Workers.Account(),
                            world.dimension(""),
                            new Batch(id, "first", BlockTable.dataVersion(), List.of(item), new byte[0], 0));
        }
    }
}
