package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A tick that sets a block in a chunk that does not come at once. */
@Timeout(120)
class DeferredBlockTest extends WithTwoChests {
    private static final BlockVec FAR = new BlockVec(-5, 5, 1);

    @Test
    void itsBlockDoesNotOutliveARollback() {
        network.command("snapshot", "create", "w", "before");
        LiveInstance a = paused();
        CompletableFuture<Void> resume = moveToAHeldChunk(a);
        network.pause(a, false);
        network.command("rollback", "w", "--to", "before", "--yes");
        InstanceContainer marker = network.plain("w");
        for (Block block : List.of(Block.DIRT, Block.SAND)) {
            marker.setBlock(3, 5, 3, block);
            Network.save(marker);
            await().until(() -> a.getBlock(3, 5, 3).equals(block));
        }

        resume.complete(null);

        assertThatThrownBy(a.save()::join).hasCauseInstanceOf(ConflictException.class);
        assertThat(stored()).containsExactly(64, 0);
        assertThat(Network.block(network.plain("w"), -5, 5, 1)).isEqualTo(Block.AIR);
    }

    @Test
    void itIsNotStoredInPartHoweverManyOthersFollow() {
        LiveInstance a = paused();
        CompletableFuture<Void> resume = moveToAHeldChunk(a);
        for (int i = 0; i < 60; i++) {
            int z = 100 + 16 * i;
            inOneTick(a, () -> {
                a.setBlock(0, 5, z, Block.DIRT);
            });
            a.loadChunk(0, z >> 4).join();
        }
        List<Integer> meanwhile = stored();

        resume.complete(null);
        a.save().join();

        assertThat(List.of(meanwhile, stored())).containsExactly(List.of(64, 0), List.of(0, 0));
        assertThat(Chests.count(network.plain("w"), FAR)).isEqualTo(64);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aChunkThatCannotBeReadRefusesItsBlockAndHoldsUpNoOther(boolean damaged) throws IOException {
        Path region = TestWorlds.regionFolder(data.resolve("worlds/w")).resolve("r.5.5.mca");
        if (damaged) Files.writeString(region, "junk".repeat(3000));
        else Files.createDirectory(region);
        LiveInstance a = paused();

        inOneTick(a, () -> {
            a.setBlock(2600, 5, 2600, Block.DIRT);
            a.setBlock(FULL, Chests.holding(1));
        });

        assertThatThrownBy(a.save()::join).hasMessageContaining("2600,5,2600", "damaged");
        assertThat(stored()).containsExactly(1, 0);
    }

    private static CompletableFuture<Void> moveToAHeldChunk(LiveInstance a) {
        CompletableFuture<Void> resume = holdLoadsOf(a, FAR, new CountDownLatch(1));
        inOneTick(a, () -> {
            a.setBlock(FULL, Chests.holding(0));
            a.setBlock(FAR, Chests.holding(64));
        });
        return resume;
    }
}
