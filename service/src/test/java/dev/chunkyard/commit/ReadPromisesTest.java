package dev.chunkyard.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Times are only ever asserted from below, which no slow machine breaks. */
class ReadPromisesTest {
    private TestStore test;
    private World world;
    private Dimension overworld;

    @BeforeEach
    void open(@TempDir Path data) throws IOException {
        Terrain.write(data.resolve("worlds/w"), 0, Terrain::flat);
        test = new TestStore(data);
        world = test.store.catalogue().open("w");
        overworld = world.dimension("");
    }

    @AfterEach
    void close() throws IOException {
        world.close();
        test.close();
    }

    @Test
    void noneIsGivenBesideAChangeUnderWayOrOutsideATerm() throws IOException {
        ReadPromises promises = new ReadPromises(false);
        assertThat(promises.give(overworld, at(0))).isFalse();
        promises.start();
        try (var _ = promises.announce(overworld, at(0))) {
            assertThat(promises.give(overworld, at(1))).isFalse();
            assertThat(promises.give(overworld, at(2))).isTrue();
            assertThat(promises.give(world.dimension("minecraft:the_end"), at(0)))
                    .isTrue();
        }
        assertThat(promises.give(overworld, at(1))).isTrue();
        promises.stop();
        assertThat(promises.give(overworld, at(1))).isFalse();
    }

    @Test
    void aSaveAWholeWorldsChangeAndAStopEachWaitForOne() {
        List<Consumer<ReadPromises>> waiters = List.of(
                promises -> promises.announce(overworld, at(1)).close(),
                promises -> promises.announce(world).close(),
                ReadPromises::stop);
        for (Consumer<ReadPromises> waiter : waiters) {
            ReadPromises promises = new ReadPromises(false);
            promises.start();
            long start = System.nanoTime();
            assertThat(promises.give(overworld, at(0))).isTrue();
            waiter.accept(promises);
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(ReadPromises.LENGTH);
        }
    }

    @Test
    void aClustersNewLeaderWaitsForWhatTheLastMayHavePromised() {
        ReadPromises promises = new ReadPromises(true);
        long start = System.nanoTime();
        promises.start();
        promises.announce(overworld, at(0)).close();
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(ReadPromises.LENGTH);
    }

    private static List<ChunkPos> at(int x) {
        return List.of(new ChunkPos(x, 0));
    }
}
