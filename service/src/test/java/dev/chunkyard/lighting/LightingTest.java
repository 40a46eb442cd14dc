package dev.chunkyard.lighting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.commit.Batch;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.group.Group;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.watch.Watch;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which of the workers' queues light takes. */
class LightingTest {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);

    private TestStore store;

    @BeforeEach
    void openAnUnlitWorld(@TempDir Path data) throws IOException {
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
        store = new TestStore(data);
    }

    @AfterEach
    void close() throws IOException {
        store.close();
    }

    @Test
    void lightThatALongJobWaitsForLeavesThePlayersQueueFreeForAnEdit() throws IOException {
        try (World world = store.store.catalogue().open("w")) {
            store.store.loads().awaitLight(store.store.background().account(), world.dimension(""), List.of(ORIGIN));
        }
        assertThat(slices("long_job")).isPositive();
        assertThat(slices("prompt")).isZero();

        // A task that is left over from the job may take one edit with it.
        AtomicInteger y = new AtomicInteger(100);
        Group group = store.store;
        try (World world = group.catalogue().open("w");
                var _ = Watch.open(
                        world.dimension(""), new Workers.Account(), group.feed(), group.loads(), group.claims())) {
            await().until(() -> {
                placeLamp(y.incrementAndGet());
                return slices("prompt") > 0;
            });
        }
    }

    @Test
    void lightThatNoShardFollowsComesByItselfAndAtOnceForALoad() throws IOException {
        store.chunk("w", ORIGIN);
        placeLamp(100);
        await().until(() ->
                store.registry.get("chunkyard.relight.backlog.chunks").gauge().value() == 0);

        placeLamp(200);
        assertThat(store.chunk("w", ORIGIN).light().blockAt(Cells.block(8, 201, 8)))
                .isEqualTo(14);
    }

    /** Without a load, which would ask for the light. */
    private void placeLamp(int y) throws IOException {
        ChunkEdit edit = ChunkEdit.builder()
                .block(Cells.block(8, y, 8), BlockState.AIR, BlockState.parse("glowstone"))
                .build();
        store.save("w", Batch.Item.of(ORIGIN, edit));
    }

    private long slices(String kind) {
        return store.registry
                .get("chunkyard.worker.queue")
                .tag("kind", kind)
                .timer()
                .count();
    }
}
