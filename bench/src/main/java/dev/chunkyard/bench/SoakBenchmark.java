package dev.chunkyard.bench;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionPos;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;

/**
 * 64 connections on a world of 100,352 chunks, with a server heap of 512 MiB. A visit loads 4 by 4 chunks anywhere in the
 * world, sets a lamp in one, saves and unloads.
 */
final class SoakBenchmark implements AutoCloseable {
    private static final int SHARDS = 64, PATCH = 4, ROUNDS = 5, VISITS_A_ROUND = 12;
    private static final long MEAN_REST_NANOS = 2_000_000_000;

    private record Size(String world, int regionsWide, int regionsDeep) {
        int chunks() {
            return regionsWide * regionsDeep * RegionPos.SLOTS;
        }
    }

    private static final Size LARGE = new Size("large", 14, 7);
    private static final Size SMALL = new Size("small", 5, 2);

    private final Server server;
    private final List<Chunkyard> shards;
    private final LongAdder loaded = new LongAdder();
    private final AtomicLong seeds = new AtomicLong();

    private SoakBenchmark(Path scratch, Size... sizes) throws IOException {
        Game.start();
        Landscape landscape = Landscape.find(scratch);
        for (Size size : sizes)
            landscape.tile(
                    scratch.resolve("data/worlds").resolve(size.world()), size.regionsWide(), size.regionsDeep());
        server = new Server(scratch.resolve("data"), "-Xmx512m");
        shards = Stream.generate(() -> Chunkyard.connect(server.address()))
                .limit(SHARDS)
                .toList();
        System.out.printf("%s, tiled. %d connections%n", landscape.name(), SHARDS);
    }

    static void soak(Path scratch, String[] args) throws IOException, InterruptedException {
        int minutes = args.length == 0 ? 10 : Integer.parseInt(args[0]);
        try (SoakBenchmark benchmark = new SoakBenchmark(scratch, LARGE)) {
            AtomicBoolean done = new AtomicBoolean();
            CompletableFuture<Void> work = CompletableFuture.runAsync(
                    () -> benchmark.visit(LARGE, _ -> !done.get(), MEAN_REST_NANOS), Thread::startVirtualThread);
            System.out.printf("%6s %13s %s%n", "minute", "chunks loaded", Footprint.HEADING);
            for (int minute = 1; minute <= minutes; minute++) {
                Thread.sleep(Duration.ofMinutes(1));
                System.out.printf("%6d %,13d %s%n", minute, benchmark.loaded.sum(), benchmark.server.footprint());
            }
            done.set(true);
            work.join();
        }
    }

    /** Each chunk has been read once before, as on a server that has run for a while. */
    static void scale(Path scratch, String[] args) throws IOException {
        try (SoakBenchmark benchmark = new SoakBenchmark(scratch, LARGE, SMALL)) {
            Samples large = new Samples(), small = new Samples();
            for (Size size : List.of(LARGE, SMALL)) {
                benchmark.server.readAll(size.world());
                for (int round = 0; round < 2; round++) {
                    var _ = benchmark.cost(size);
                }
            }
            for (int round = 0; round < ROUNDS; round++) {
                large.add(benchmark.cost(LARGE));
                small.add(benchmark.cost(SMALL));
            }
            System.out.printf(
                    "The server's CPU microseconds a loaded chunk: median (least to most) of %d rounds%n", ROUNDS);
            System.out.printf("  %,7d chunks  %s%n", LARGE.chunks(), large.spread());
            System.out.printf("  %,7d chunks  %s%n", SMALL.chunks(), small.spread());
            System.out.println("  ratio           " + large.over(small).spread());
        }
    }

    private double cost(Size size) {
        long start = Footprint.cpuNanos(server.handle());
        visit(size, visits -> visits < VISITS_A_ROUND, 0);
        server.flush(size.world());
        return (Footprint.cpuNanos(server.handle()) - start) / 1e3 / loaded.sumThenReset();
    }

    private void visit(Size size, IntPredicate goOn, long meanRestNanos) {
        long seed = seeds.getAndAdd(SHARDS);
        Game.inParallel(SHARDS, shard -> {
            SplittableRandom random = new SplittableRandom(seed + shard);
            InstanceContainer instance =
                    Game.instance(shards.get(shard).world(size.world()).loader());
            for (int visits = 0; goOn.test(visits); visits++) {
                ChunkPos corner = new ChunkPos(
                        random.nextInt(size.regionsWide() * 32 - PATCH),
                        random.nextInt(size.regionsDeep() * 32 - PATCH));
                Game.load(
                        instance,
                        IntStream.range(0, PATCH * PATCH)
                                .mapToObj(i -> corner.offset(i % PATCH, i / PATCH))
                                .toList());
                // Each shard has a height of its own, so that none conflicts with another.
                BlockVec lamp = new BlockVec(corner.x() * 16 + 24, 200 + shard, corner.z() * 16 + 24);
                instance.setBlock(lamp, instance.getBlock(lamp).air() ? Block.GLOWSTONE : Block.AIR);
                instance.saveChunksToStorage().join();
                List.copyOf(instance.getChunks()).forEach(instance::unloadChunk);
                loaded.add(PATCH * PATCH);
                LockSupport.parkNanos(random.nextLong(2 * meanRestNanos + 1));
            }
            Game.drop(instance);
        });
    }

    @Override
    public void close() {
        shards.forEach(Chunkyard::close);
        server.close();
    }
}
