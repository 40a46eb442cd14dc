package dev.chunkyard.bench;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;

/** Four shards that play on islands at a fixed rate. A turn saves one new block, and loads the chunk next to it. */
final class Islanders implements AutoCloseable {
    static final ChunkPos HOME = new ChunkPos(8, 8);
    static final String TEMPLATE = "template";

    private static final int SHARDS = 4, AT_ONCE = 16;

    private final String addresses;
    private final List<Chunkyard> shards;
    private final int[] built;
    private List<CompletableFuture<Void>> playing = List.of();
    private Samples waits = new Samples();
    private volatile boolean ending;

    /** Clones the islands from the template, and builds a block on each. */
    Islanders(String addresses, int islands) {
        this.addresses = addresses;
        shards = IntStream.range(0, SHARDS)
                .mapToObj(number -> Chunkyard.builder(addresses)
                        .shardName("shard-" + number)
                        .connect())
                .toList();
        built = new int[islands];
        AtomicInteger next = new AtomicInteger();
        Game.inParallel(AT_ONCE, _ -> {
            for (int island; (island = next.getAndIncrement()) < islands; ) {
                var _ = shards.get(island % SHARDS).createWorld(name(island), TEMPLATE);
                InstanceContainer instance = open(shards.get(island % SHARDS), island);
                build(island, instance);
                Game.drop(instance);
            }
        });
    }

    /** Starts turns on the first islands, evenly paced. One that is late is made up for. */
    void play(int islands, int turnsPerSecond) {
        ending = false;
        long gap = Duration.ofSeconds(1).toNanos() / turnsPerSecond, start = System.nanoTime();
        playing = IntStream.range(0, islands)
                .mapToObj(island -> CompletableFuture.runAsync(
                        () -> play(island, start + island * gap, islands * gap), Thread::startVirtualThread))
                .toList();
    }

    /** The milliseconds that each save took since the last call. Throws if a save or a load has failed. */
    synchronized Samples take() {
        playing.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
        Samples taken = waits;
        waits = new Samples();
        return taken;
    }

    void stop() {
        ending = true;
        playing.forEach(CompletableFuture::join);
    }

    /** Looks for every saved block through a new connection, and returns their number. */
    int checkBlocks() {
        try (Chunkyard yard = Chunkyard.connect(addresses)) {
            AtomicInteger next = new AtomicInteger();
            Game.inParallel(AT_ONCE, _ -> {
                for (int island; (island = next.getAndIncrement()) < built.length; ) {
                    InstanceContainer instance = open(yard, island);
                    for (int block = 0; block < built[island]; block++) {
                        if (instance.getBlock(cell(block)).air())
                            throw new IllegalStateException(name(island) + " has lost block " + block);
                    }
                    Game.drop(instance);
                }
            });
        }
        return IntStream.of(built).sum();
    }

    private void play(int island, long firstNanos, long periodNanos) {
        sleepUntil(firstNanos);
        InstanceContainer instance = open(shards.get(island % SHARDS), island);
        for (long due = firstNanos; !ending; due += periodNanos, sleepUntil(due)) {
            build(island, instance);
            instance.unloadChunk(instance.loadChunk(HOME.x() + 1, HOME.z()).join());
        }
        Game.drop(instance);
    }

    private void build(int island, InstanceContainer instance) {
        instance.setBlock(cell(built[island]++), Block.GOLD_BLOCK);
        long start = System.nanoTime();
        instance.getChunkLoader()
                .saveChunk(instance.loadChunk(HOME.x(), HOME.z()).join());
        synchronized (this) {
            waits.add((System.nanoTime() - start) / 1e6);
        }
    }

    private static void sleepUntil(long nanos) {
        for (long left; (left = nanos - System.nanoTime()) > 0; ) LockSupport.parkNanos(left);
    }

    private static InstanceContainer open(Chunkyard yard, int island) {
        return Game.load(Game.instance(yard.world(name(island)).loader()), List.of(HOME));
    }

    private static BlockVec cell(int block) {
        return new BlockVec(HOME.x() * 16 + (block & 15), 90 + (block >> 8), HOME.z() * 16 + ((block >> 4) & 15));
    }

    private static String name(int island) {
        return "island-" + island;
    }

    @Override
    public void close() {
        ending = true;
        shards.forEach(Chunkyard::close);
    }
}
