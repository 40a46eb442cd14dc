package dev.chunkyard.lighting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.Terrain;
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
        await().until(() -> {
            store.set("w", 8, y.incrementAndGet(), 8, "glowstone");
            return slices("prompt") > 0;
        });
    }

    private long slices(String kind) {
        return store.registry
                .get("chunkyard.worker.queue")
                .tag("kind", kind)
                .timer()
                .count();
    }
}
