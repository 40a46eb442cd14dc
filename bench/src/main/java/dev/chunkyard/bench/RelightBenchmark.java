package dev.chunkyard.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.group.Group;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * How the server's relight job scales with workers and with the size of the world: from region files to lit and
 * synced ones, without rests. Run it with {@code -Xmx512m} to see that the heap need not grow.
 */
public final class RelightBenchmark {
    private static final int ROUNDS = 3;
    private static final long CACHE_BYTES = 160L << 20;

    /** The collector and the checkpoint's writer use a spare core, so one worker keeps more than one busy. */
    private record Run(double seconds, double busyCores) {}

    private record Round(Run one, Run two, Run tenth) {}

    private RelightBenchmark() {}

    public static void main(String[] args) throws IOException {
        Path scratch = Files.createTempDirectory("chunkyard-relight");
        try {
            Path small = generate(scratch.resolve("small"), 1, 1);
            Path large = generate(scratch.resolve("large"), 5, 2);
            Path data = scratch.resolve("data");
            var _ = twice(large, data, 2);
            List<Round> unlit = new ArrayList<>(), lit = new ArrayList<>();
            for (int i = 0; i < ROUNDS; i++) {
                List<Run> one = twice(large, data, 1), two = twice(large, data, 2), tenth = twice(small, data, 2);
                unlit.add(new Round(one.getFirst(), two.getFirst(), tenth.getFirst()));
                lit.add(new Round(one.getLast(), two.getLast(), tenth.getLast()));
            }
            report("unlit, so that every chunk is written", unlit);
            report("already right, so that none is written", lit);
            TestWorlds.copy(large, data.resolve("worlds/hills"));
            reportInMemory(data);
        } finally {
            delete(scratch);
        }
    }

    private static void report(String condition, List<Round> rounds) {
        System.out.printf("%nRelight of 10,240 chunks, %s. Median (least to most) of %d rounds%n", condition, ROUNDS);
        print("seconds with one worker", rounds, round -> round.one().seconds());
        print("  cores busy", rounds, round -> round.one().busyCores());
        print("seconds with two workers", rounds, round -> round.two().seconds());
        print("  cores busy", rounds, round -> round.two().busyCores());
        print(
                "speed of two against one",
                rounds,
                round -> round.one().seconds() / round.two().seconds());
        print(
                "time against 1,024 chunks",
                rounds,
                round -> round.two().seconds() / round.tenth().seconds());
    }

    /** The light workers alone, on chunks that are in the cache: no file is read or written. */
    private static void reportInMemory(Path data) throws IOException {
        double[] speedUps = new double[ROUNDS];
        var _ = secondsInMemory(data, 2);
        for (int i = 0; i < ROUNDS; i++) speedUps[i] = secondsInMemory(data, 1) / secondsInMemory(data, 2);
        System.out.printf("%nRelight of 2,048 chunks that are in memory, ten times over%n");
        print("speed of two against one", speedUps);
    }

    private static double secondsInMemory(Path data, int workers) throws IOException {
        List<ChunkPos> chunks = IntStream.range(0, 2048)
                .mapToObj(i -> new ChunkPos(i % 64, i / 64))
                .sorted()
                .toList();
        try (Group store = open(data, workers);
                World world = store.catalogue().open("hills")) {
            Dimension dimension = world.dimension("");
            store.lighting().recompute(dimension, chunks).join();
            long start = System.nanoTime();
            for (int i = 0; i < 10; i++)
                store.lighting().recompute(dimension, chunks).join();
            return (System.nanoTime() - start) / 1e9;
        }
    }

    /** Whole regions, tiled with one patch of hills. */
    private static Path generate(Path world, int regionsWide, int regionsDeep) throws IOException {
        Map<ChunkPos, ChunkData> patch = new HashMap<>();
        for (int z = 0; z < regionsDeep * 32; z++) {
            for (int x = 0; x < regionsWide * 32; x++) {
                ChunkData tile = patch.computeIfAbsent(new ChunkPos(x & 15, z & 15), Terrain::hills);
                var chunk = ChunkData.of(new ChunkPos(x, z), tile.minSection(), tile.sections());
                PlainAnvil.write(world.resolve("region"), chunk.pos(), ChunkEncoder.encode(chunk, null));
            }
        }
        return world;
    }

    /** Relights a copy of the world, and then again after a restart. */
    private static List<Run> twice(Path unlit, Path data, int workers) throws IOException {
        TestWorlds.copy(unlit, data.resolve("worlds/hills"));
        List<Run> runs = List.of(relight(data, workers), relight(data, workers));
        delete(data);
        return runs;
    }

    private static Group open(Path data, int workers) throws IOException {
        Settings usual = Settings.defaults();
        var settings = new Settings(
                workers,
                CACHE_BYTES,
                usual.openRegions(),
                usual.checkpointInterval(),
                usual.journalBytes(),
                0,
                1,
                usual.idleWorld());
        return Group.open(new LocalDisk(), data, settings, InstantSource.system(), new SimpleMeterRegistry());
    }

    private static Run relight(Path data, int workers) throws IOException {
        try (Group store = open(data, workers);
                World world = store.catalogue().open("hills")) {
            long start = System.nanoTime();
            long cpuStart = cpuNanos();
            store.relight().run(world.dimension(""), Box.EVERYWHERE, _ -> {});
            store.checkpoints().run();
            double nanos = (double) (System.nanoTime() - start);
            return new Run(nanos / 1e9, (cpuNanos() - cpuStart) / nanos);
        }
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    private static void print(String label, List<Round> rounds, ToDoubleFunction<Round> figure) {
        print(label, rounds.stream().mapToDouble(figure).toArray());
    }

    private static void print(String label, double[] values) {
        Arrays.sort(values);
        System.out.printf("  %-26s %.2f (%.2f to %.2f)%n", label, values[ROUNDS / 2], values[0], values[ROUNDS - 1]);
    }

    private static void delete(Path folder) throws IOException {
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
}
