package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.Claim;
import dev.chunkyard.client.RemoteWorld;
import dev.chunkyard.format.ChunkPos;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;

/** One shard's loads, alone and while a shard in another process saves 10,000 new chunks into the same world. */
public final class FairnessBenchmark {
    private static final int SIDE = 100, WARM_UPS = 4, ROUNDS = 5, IDLE_LOADS = 1000;
    private static final double ALLOWED_RATIO = 5, ALLOWED_MICROS = 10_000;
    private static final long BETWEEN_LOADS_NANOS = 2_000_000;
    /** Far below the default, so that a renewal that is held up shows. */
    private static final Duration LEASE = Duration.ofSeconds(3);

    private FairnessBenchmark() {}

    static void run(Path scratch, String[] args) throws IOException {
        Game.start();
        Landscape landscape = Landscape.find(scratch);
        landscape.copyTo(scratch.resolve("data/worlds/world"));
        List<ChunkPos> chunks = List.copyOf(landscape.chunks().keySet());
        try (Server server = new Server(scratch.resolve("data"));
                Chunkyard yard =
                        Chunkyard.builder(server.address()).lease(LEASE).connect();
                Child saver =
                        new Child(List.of(), FairnessBenchmark.class, List.of(server.address(), scratch.toString()))) {
            Claim claim = yard.world("world").claim(BlockVec.ZERO, BlockVec.ZERO, Duration.ZERO);
            InstanceContainer instance = Game.instance(yard.world("world").loader());
            Random random = new Random(1);
            Runnable load = () -> {
                ChunkPos pos = chunks.get(random.nextInt(chunks.size()));
                requireNonNull(instance.getChunkLoader().loadChunk(instance, pos.x(), pos.z()));
            };
            System.out.printf("%s. Microseconds for a load%n", landscape.name());
            Samples allIdle = new Samples(), allBusy = new Samples();
            for (int round = 1 - WARM_UPS; round <= ROUNDS; round++) {
                saver.expect("ready");
                // Saves send the compiler back to code that loads share, and spaced loads would take minutes to redo
                // it.
                if (round < 1) Game.repeatFor(Duration.ofSeconds(5), load);
                Samples idle = new Samples();
                loadWhile(() -> idle.count() < IDLE_LOADS, load, idle);
                saver.tell("save");
                CompletableFuture<String> saved =
                        CompletableFuture.supplyAsync(() -> outcome(saver), Thread::startVirtualThread);
                Samples busy = new Samples();
                loadWhile(() -> !saved.isDone(), load, busy);
                server.flush("world");
                System.out.printf(
                        "%s: saved %s; this shard's claim %s%n  idle  %s%n  busy  %s%n",
                        round < 1 ? "Warm-up" : "Round " + round,
                        saved.join(),
                        claim.isLost() ? "LAPSED" : "held",
                        idle.percentiles(),
                        busy.percentiles());
                saver.tell("prepare");
                if (round < 1) continue;
                allIdle.addAll(idle);
                allBusy.addAll(busy);
            }
            printTotal(allIdle, allBusy);
        }
    }

    private static void printTotal(Samples idle, Samples busy) {
        System.out.printf("All rounds%n  idle  %s%n  busy  %s%n", idle.percentiles(), busy.percentiles());
        System.out.printf(
                "The busy p99 is %.1f times the idle one. The target is %.0f times, or %,.0f microseconds%n",
                busy.quantile(0.99) / idle.quantile(0.99), ALLOWED_RATIO, ALLOWED_MICROS);
    }

    private static void loadWhile(BooleanSupplier condition, Runnable load, Samples samples) {
        while (condition.getAsBoolean()) {
            samples.time(load);
            LockSupport.parkNanos(BETWEEN_LOADS_NANOS);
        }
    }

    private static String outcome(Child saver) {
        try {
            return saver.expect("saved (.*)").group(1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The shard that saves. */
    public static void main(String[] args) throws IOException {
        Game.start();
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        RemoteWorld world = Chunkyard.builder(args[0]).lease(LEASE).connect().world("world");
        InstanceContainer instance = Game.load(
                Game.instance(world.loader()),
                Landscape.find(Path.of(args[1], "saver")).chunks().keySet());
        List<Chunk> tiles = List.copyOf(instance.getChunks());
        for (int round = 0; round < WARM_UPS + ROUNDS; round++) {
            int start = 1024 * (round + 1);
            List<Chunk> chunks = IntStream.range(0, SIDE * SIDE)
                    .mapToObj(i -> copy(tiles.get(i % tiles.size()), start + i % SIDE, i / SIDE))
                    .toList();
            Claim claim = world.claim(
                    new BlockVec(start * 16, 0, 0), new BlockVec((start + SIDE) * 16, 0, SIDE * 16), Duration.ZERO);
            // Making these chunks is no part of the save, and neither is collecting those of the round before.
            System.gc();
            System.out.println("ready");
            if (in.readLine() == null) break;
            long begun = System.nanoTime();
            instance.getChunkLoader().saveChunks(chunks);
            System.out.printf(
                    "saved %,d chunks in %.1f s; the saver's claim %s%n",
                    chunks.size(), (System.nanoTime() - begun) / 1e9, claim.isLost() ? "LAPSED" : "held");
            if (in.readLine() == null) break;
        }
        System.exit(0);
    }

    private static Chunk copy(Chunk tile, int x, int z) {
        tile.lockReadLock();
        try {
            return tile.copy(tile.getInstance(), x, z);
        } finally {
            tile.unlockReadLock();
        }
    }
}
