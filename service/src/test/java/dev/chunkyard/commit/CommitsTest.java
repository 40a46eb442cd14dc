package dev.chunkyard.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.command.Actor;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.state.Claim;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What happens between a save's merge and its place in the log. The clock is read in each merge, and lets a test step in. */
class CommitsTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final Batch.Item STONE = Batch.Item.of(
            ORIGIN,
            ChunkEdit.builder()
                    .block(Cells.block(1, 1, 1), BlockState.AIR, BlockState.parse("stone"))
                    .build());

    private final Thread saver = Thread.currentThread();
    private Runnable duringMerge;
    private TestStore test;
    private World world;

    @BeforeEach
    void open(@TempDir Path data) throws IOException {
        Terrain.write(data.resolve("worlds/w"), 0, Terrain::flat);
        test = new TestStore(new LocalDisk(), data, Settings.defaults(), () -> {
            if (Thread.currentThread().equals(saver) && duringMerge instanceof Runnable step) {
                duringMerge = null;
                CompletableFuture.runAsync(step, Thread::startVirtualThread).join();
            }
            return Instant.now();
        });
        world = test.store.catalogue().open("w");
    }

    @AfterEach
    void close() throws IOException {
        world.close();
        test.close();
    }

    @Test
    void claimsThatComeAndGoElsewhereMakeNoSaveAndNoRollbackMergeAgain() throws IOException {
        duringMerge = () -> claim(1000);
        assertThat(test.save("w", STONE).chunks().getFirst().outcome()).isEqualTo(SaveResult.Outcome.MERGED);
        duringMerge = () -> claim(0);
        var _ = test.store
                .commits()
                .rewrite(
                        new Workers.Account(),
                        world.dimension(""),
                        List.of(ORIGIN),
                        (_, stored) -> stored,
                        Actor.getDefaultInstance());
        assertThat(test.store.claims().list()).hasSize(2);
        assertThat(test.registry
                        .get("chunkyard.save.phase")
                        .tag("phase", "merge")
                        .timer()
                        .count())
                .isEqualTo(2);
    }

    @Test
    void aClaimOnTheChunkDuringTheMergeBarsTheSave() throws IOException {
        duringMerge = () -> claim(0);
        assertThat(test.save("w", STONE).chunks().getFirst().outcome()).isEqualTo(SaveResult.Outcome.CLAIMED);
    }

    @Test
    void aSaveThatWasJudgedInAnEndedTermIsNotLogged() throws IOException {
        duringMerge = () -> {
            test.store.leadership().stop();
            test.store.leadership().start();
        };
        assertThatThrownBy(() -> test.save("w", STONE)).hasMessageContaining("takes no changes");
        assertThat(test.store.machine().appliedIndex()).isZero();
        assertThat(test.save("w", STONE).chunks().getFirst().refused()).isEmpty();
    }

    private void claim(int x) {
        try {
            var _ = test.store
                    .claims()
                    .acquire(
                            world,
                            new Claim.Area(Names.OVERWORLD, new Box(x, 0, 0, x, 0, 0)),
                            "other",
                            UUID.randomUUID(),
                            1,
                            60_000);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
