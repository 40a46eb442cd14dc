package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.LiveInstance;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;

/**
 * A shard that saves numbered steps without pause. A step sets its own cell in two chunks that all shards share, in
 * different regions. Every tenth also generates a new chunk, and loads an earlier one again.
 */
final class LedgerShard implements AutoCloseable {
    static final int SHARDS = 4;
    static final int ENTRIES_X = 0, MARKERS_X = -16;

    private final int number;
    private final Chunkyard yard;
    private final InstanceContainer instance;
    private final Set<Integer> generated = ConcurrentHashMap.newKeySet();
    private final AtomicInteger regenerated = new AtomicInteger();
    private final AtomicLong longestWaitNanos = new AtomicLong();
    private final AtomicInteger answered = new AtomicInteger();
    private final CompletableFuture<Void> running;
    private volatile boolean ending;

    /** The odd shards are live instances, and the even ones use the plain loader. */
    LedgerShard(int number, int port) {
        this.number = number;
        yard = Chunkyard.builder("127.0.0.1:" + port)
                .shardName("shard-" + number)
                .patience(Duration.ofMinutes(3))
                .connect();
        instance = isLive()
                ? yard.world("w").createInstance()
                : MinecraftServer.getInstanceManager()
                        .createInstanceContainer(yard.world("w").loader());
        instance.setGenerator(unit -> {
            if (unit.absoluteStart().chunkX() != ownX()
                    || !generated.add(unit.absoluteStart().chunkZ())) regenerated.incrementAndGet();
            unit.modifier().fillHeight(-64, 0, Block.DIRT);
        });
        running = CompletableFuture.runAsync(
                () -> {
                    while (!ending) step(answered.get());
                },
                Thread::startVirtualThread);
    }

    static BlockVec cell(int chunkStartX, int shard, int step) {
        int index = step * SHARDS + shard;
        return new BlockVec(chunkStartX + (index & 15), index >> 8, (index >> 4) & 15);
    }

    boolean isLive() {
        return number % 2 == 1;
    }

    /** The steps below this were answered. Throws if the shard has failed. */
    int answered() {
        if (running.isCompletedExceptionally()) running.join();
        return answered.get();
    }

    int regenerated() {
        return regenerated.get();
    }

    /** The longest step since the last call. */
    Duration takeLongestWait() {
        return Duration.ofNanos(longestWaitNanos.getAndSet(0));
    }

    void tick() {
        if (isLive()) instance.tick(System.currentTimeMillis());
    }

    void finish() {
        ending = true;
        running.join();
    }

    private void step(int step) {
        long start = System.nanoTime();
        for (int x : List.of(ENTRIES_X, MARKERS_X)) place(cell(x, number, step));
        if (step % 10 == 0) place(landmark(step / 10));
        if (instance instanceof LiveInstance live) live.save().join();
        else instance.getChunkLoader().saveChunks(instance.getChunks());
        if (step % 10 == 0) {
            instance.unloadChunk(instance.getChunkAt(landmark(step / 10)));
            Chunk earlier = instance.loadChunk(landmark(step / 20)).join();
            assertThat(instance.getBlock(landmark(step / 20))).isEqualTo(Block.GOLD_BLOCK);
            instance.unloadChunk(earlier);
        }
        longestWaitNanos.accumulateAndGet(System.nanoTime() - start, Math::max);
        answered.incrementAndGet();
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(8_000_000));
    }

    private void place(BlockVec at) {
        instance.loadChunk(at).join();
        instance.setBlock(at, Block.GOLD_BLOCK);
    }

    private BlockVec landmark(int index) {
        return new BlockVec(ownX() * 16, 0, index * 16);
    }

    private int ownX() {
        return 10 + 2 * number;
    }

    @Override
    public void close() {
        ending = true;
        yard.close();
        MinecraftServer.getInstanceManager().unregisterInstance(instance);
    }
}
