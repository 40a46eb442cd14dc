package dev.chunkyard.example.nemesis;

import dev.chunkyard.client.BusyException;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.Claim;
import dev.chunkyard.client.ConflictException;
import dev.chunkyard.client.LiveInstance;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.tag.Tag;

/**
 * A shard that counts up the shared number. Between counts it builds under a claim, follows the number
 * through the feed, and makes and drops clones. No call of it may ever fail.
 */
final class CountingShard implements AutoCloseable {
    static final Tag<String> COUNT = Tag.String("count");

    /** Fills the log, so that a node which is away for long needs a copy. */
    private static final Tag<BinaryTag> BALLAST = Tag.NBT("ballast");

    private final String name;
    private final int number;
    private final History history;
    private final Random random;
    private final Chunkyard yard;
    private final InstanceContainer counter;
    private final InstanceContainer plot;
    private final LiveInstance follower;
    private final CompletableFuture<Void> running;
    private volatile CompletableFuture<?> cloning = CompletableFuture.completedFuture(true);
    private volatile int steps;
    private volatile boolean ending;
    private int built;

    CountingShard(int number, String address, History history, long seed) {
        this.number = number;
        this.history = history;
        name = "shard-" + number;
        random = new Random(seed + number);
        yard = Chunkyard.builder(address)
                .shardName(name)
                .patience(Duration.ofMinutes(3))
                .unloadIdleAfter(Duration.ofDays(1))
                .connect();
        counter = MinecraftServer.getInstanceManager()
                .createInstanceContainer(yard.world("counter").loader());
        plot = MinecraftServer.getInstanceManager()
                .createInstanceContainer(yard.world("plots").loader());
        follower = yard.world("counter").readOnly().createInstance();
        follower.loadChunk(0, 0).join();
        running = CompletableFuture.runAsync(
                () -> {
                    while (!ending) step();
                },
                Thread::startVirtualThread);
    }

    /** Where a shard's nth block goes, in the world "plots". */
    static BlockVec cell(int shard, int index) {
        return new BlockVec(index & 15, 100 + 4 * (index >> 8) + shard, (index >> 4) & 15);
    }

    /** Throws if the shard has failed. */
    int steps() {
        if (running.isCompletedExceptionally()) running.join();
        if (cloning.isCompletedExceptionally()) cloning.join();
        return steps;
    }

    void tick() {
        follower.tick(System.currentTimeMillis());
    }

    /** The number as the feed has brought it. */
    History.Value followed() {
        return History.Value.parse(follower.getChunk(0, 0).getTag(COUNT));
    }

    /** Returns how many blocks it has built. */
    int finish() {
        ending = true;
        running.join();
        cloning.join();
        return built;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void step() {
        count();
        if (random.nextInt(4) == 0) build();
        // Beside the counting, since a clone waits for as long as two groups' leaders cannot reach each other.
        if (random.nextInt(20) == 0 && cloning.state() == Future.State.SUCCESS)
            cloning = CompletableFuture.runAsync(this::makeClones, Thread::startVirtualThread);
        steps++;
        LockSupport.parkNanos(random.nextLong(150_000_000));
    }

    private void makeClones() {
        yard.deleteWorld(yard.createWorld(name + "-passing", "plots").name());
        var _ = yard.createWorld(name + "-" + steps % 8, "counter");
    }

    private void count() {
        long start = System.nanoTime();
        Chunk chunk = counter.loadChunk(0, 0).join();
        History.Value from = History.Value.parse(chunk.getTag(COUNT));
        history.reads.add(new History.Read(start, System.nanoTime(), name, from));

        History.Value to = new History.Value(from.count() + 1, name + "/" + steps);
        chunk.setTag(COUNT, to.text());
        boolean stored = true;
        start = System.nanoTime();
        try {
            counter.getChunkLoader().saveChunk(chunk);
        } catch (ConflictException _) {
            stored = false;
        }
        history.writes.add(new History.Write(start, System.nanoTime(), from, to, stored));
        counter.unloadChunk(chunk);
    }

    private void build() {
        Claim claim;
        try {
            claim = yard.world("plots").claim(Duration.ZERO);
        } catch (BusyException _) {
            return;
        }
        try (claim) {
            long start = System.nanoTime();
            Chunk chunk = plot.loadChunk(0, 0).join();
            plot.setBlock(cell(number, built++), Block.GOLD_BLOCK);
            byte[] ballast = new byte[64 << 10];
            random.nextBytes(ballast);
            chunk.setTag(BALLAST, ByteArrayBinaryTag.byteArrayBinaryTag(ballast));
            plot.getChunkLoader().saveChunk(chunk);
            plot.unloadChunk(chunk);
            history.holds.add(new History.Hold(start, System.nanoTime(), name, claim.token(), claim.isLost()));
        }
    }

    @Override
    public void close() {
        ending = true;
        yard.close();
        List.of(counter, plot, follower).forEach(MinecraftServer.getInstanceManager()::unregisterInstance);
    }
}
