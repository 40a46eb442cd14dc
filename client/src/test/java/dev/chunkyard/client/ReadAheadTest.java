package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each try has a world of its own, since one whose save had to wait gets no promises for a while. */
@Timeout(120)
class ReadAheadTest extends OnAFlatWorld {
    private static final int TRIES = 6;

    @ParameterizedTest
    @ValueSource(strings = {"a block", "a new chunk", "light from beside it"})
    void aLoadHasEverySaveThatWasAnsweredBeforeIt(String change) {
        Chunkyard reading = network.shard("reader"), writing = network.shard("writer");
        for (int i = 0; i < TRIES; i++) {
            InstanceContainer writer =
                    network.over(writing.createWorld("try-" + i, "w").loader());
            InstanceContainer reader = network.over(reading.world("try-" + i).loader());
            int x = change.equals("a new chunk") ? 48 : 0, z = change.startsWith("light") ? 15 : 16;
            writer.setBlock(x, 5, z, Block.GLOWSTONE);
            walkUntilServedFromAhead(reader);

            Network.save(writer);

            reader.loadChunk(x >> 4, 1).join();
            assertThat(reader.getBlockLight(x, 5, 16)).isEqualTo(z == 16 ? 15 : 14);
            assertThat(reader.getBlock(x, 5, 16)).isEqualTo(z == 16 ? Block.GLOWSTONE : Block.AIR);
        }
    }

    @Test
    void aLoadFindsAWorldGoneThatWasDeletedBeforeIt() {
        Chunkyard reading = network.shard("reader"), deleting = network.shard("deleter");
        for (int i = 0; i < TRIES; i++) {
            var _ = deleting.createWorld("try-" + i, "w");
            InstanceContainer reader = network.over(reading.world("try-" + i).loader());
            walkUntilServedFromAhead(reader);

            deleting.deleteWorld("try-" + i);

            assertThatThrownBy(() -> peek(reader, 0, 1)).isInstanceOf(RefusedException.class);
        }
    }

    @Test
    void scatteredLoadsReadNothingAheadAndAWalkABoundedAmount() {
        InstanceContainer reader = network.plain("w");
        for (int i = 0; i < 40; i++) peek(reader, i * 3, i * 7);
        assertThat(network.count("chunkyard.loaded.chunks")).isEqualTo(40);

        // Just enough of a row to be followed, and on to another.
        for (int i = 0; i < 300; i++) peek(reader, i % 3, i / 3 * 10);
        assertThat(network.count("chunkyard.loaded.chunks")).isLessThanOrEqualTo(340 + 300 * 4 + 4 * 256);
    }

    /** Goes along the row z = 2, which reads the rows 1 to 3 ahead, until 16 loads have taken fewer than 8 calls. */
    private void walkUntilServedFromAhead(InstanceContainer reader) {
        await().atMost(Duration.ofSeconds(60))
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(1))
                .until(() -> {
                    double calls = network.count("chunkyard.load");
                    for (int i = 0; i < 16; i++) peek(reader, i - 8, 2);
                    return network.count("chunkyard.load") - calls < 8;
                });
    }

    private static void peek(InstanceContainer instance, int x, int z) {
        if (instance.getChunkLoader().loadChunk(instance, x, z) instanceof Chunk chunk)
            instance.getChunkLoader().unloadChunk(chunk);
    }
}
