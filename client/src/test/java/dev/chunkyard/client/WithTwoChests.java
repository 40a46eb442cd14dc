package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import org.junit.jupiter.api.BeforeEach;

/** A flat world with 64 diamonds in a chest, and an empty chest in another chunk. */
abstract class WithTwoChests extends OnAFlatWorld {
    static final BlockVec FULL = new BlockVec(1, 5, 1);
    static final BlockVec EMPTY = new BlockVec(17, 5, 1);

    @BeforeEach
    void placeChests() {
        InstanceContainer builder = network.plain("w");
        builder.setBlock(FULL, Chests.holding(64));
        builder.setBlock(EMPTY, Chests.holding(0));
        Network.save(builder);
    }

    /** With both chests loaded, and no ticks until the test asks for them. */
    LiveInstance paused(RemoteWorld world) {
        LiveInstance instance = world.createInstance();
        network.pause(instance, true);
        assertThat(counts(network.ticking(instance))).hasSize(2);
        return instance;
    }

    LiveInstance paused() {
        return paused(network.shard("live").world("w"));
    }

    static List<Integer> counts(Instance instance) {
        return List.of(Chests.count(instance, FULL), Chests.count(instance, EMPTY));
    }

    List<Integer> stored() {
        return counts(network.plain("w"));
    }

    /** Keeps one chunk's loads from ending until the result is completed. */
    static CompletableFuture<Void> holdLoadsOf(InstanceContainer instance, BlockVec at, CountDownLatch fetched) {
        CompletableFuture<Void> resume = new CompletableFuture<>();
        instance.setChunkSupplier((owner, x, z) -> {
            if (x == at.chunkX() && z == at.chunkZ()) {
                fetched.countDown();
                resume.join();
            }
            return new DynamicChunk(owner, x, z);
        });
        return resume;
    }

    /** Runs game code inside one tick of a paused instance. */
    static void inOneTick(Instance instance, Runnable code) {
        instance.scheduleNextTick(_ -> code.run());
        instance.tick(0);
    }
}
