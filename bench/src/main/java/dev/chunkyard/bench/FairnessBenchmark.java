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
    private static final long BETWEEN_LOADS_NANOS = 2_000_000;
    /** Far below the default, so that a renewal that is held up shows. */
    private static final Duration LEASE = Duration.ofSeconds(3);

    /** Loads before the save, until it is answered, and until its chunks are lit and in the region files. */
    private record Times(Samples idle, Samples save, Samples checkpoint) {
        Times() {
            this(new Samples(), new Samples(), new Samples());
        }

        void add(Times round) {
            idle.addAll(round.idle);
            save.addAll(round.save);
            checkpoint.addAll(round.checkpoint);
        }

        void print(String title) {
            System.out.printf(
                    "%s%n  idle        %s%n  save        %s%n  checkpoint  %s%n",
                    title, idle.percentiles(), save.percentiles(), checkpoint.percentiles());
        }
    }

    private FairnessBenchmark() {}

    static void run(Path scratch, String[] args) throws IOException {
        Game.start();
        Landscape landscape = Landscape.find(scratch);
        List<ChunkPos> chunks = List.copyOf(landscape.chunks().keySet());
        try (Server server = Server.serving(landscape, scratch);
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
            Times all = new Times();
            for (int round = 1 - WARM_UPS; round <= ROUNDS; round++) {
                saver.expect("ready");
                // Saves deoptimise code that loads share, and spaced loads are too few to get it compiled again.
                if (round < 1) Game.repeatFor(Duration.ofSeconds(5), load);
                Times times = new Times();
                loadWhile(() -> times.idle().count() < IDLE_LOADS, load, times.idle());
                saver.tell("save");
                CompletableFuture<String> saved =
                        CompletableFuture.supplyAsync(() -> outcome(saver), Thread::startVirtualThread);
                loadWhile(() -> !saved.isDone(), load, times.save());
                CompletableFuture<Void> flushed =
                        CompletableFuture.runAsync(() -> server.flush("world"), Thread::startVirtualThread);
                loadWhile(() -> !flushed.isDone(), load, times.checkpoint());
                flushed.join();
                times.print("%s: saved %s; this shard's claim %s"
                        .formatted(
                                round < 1 ? "Warm-up" : "Round " + round,
                                saved.join(),
                                claim.isLost() ? "LAPSED" : "held"));
                saver.tell("prepare");
                if (round >= 1) all.add(times);
            }
            all.print("All rounds");
            System.out.printf(
                    "The p99 during the save is %.1f times the idle one%n",
                    all.save().quantile(0.99) / all.idle().quantile(0.99));
        }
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
