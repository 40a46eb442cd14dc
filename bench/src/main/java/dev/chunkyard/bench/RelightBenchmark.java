package dev.chunkyard.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.Store;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * How the server's relight job scales with workers and with the size of the world: from unlit region files to lit and
 * synced ones, without rests. Run it with {@code -Xmx512m} to see that the heap need not grow.
 */
public final class RelightBenchmark {
    private static final int ROUNDS = 3;
    private static final long CACHE_BYTES = 160L << 20;

    /** The collector and the checkpoint's writer use a spare core, so one worker keeps more than one busy. */
    private record Run(double seconds, double busyCores) {
        @Override
        public String toString() {
            return "%.2f s on %.2f cores".formatted(seconds, busyCores);
        }
    }

    private RelightBenchmark() {}

    public static void main(String[] args) throws IOException {
        Path scratch = Files.createTempDirectory("chunkyard-relight");
        try {
            Path small = generate(scratch.resolve("small"), 1, 1);
            Path large = generate(scratch.resolve("large"), 5, 2);
            Path data = scratch.resolve("data");
            var _ = relight(large, data, 2);
            double[] workerRatios = new double[ROUNDS], sizeRatios = new double[ROUNDS];
            for (int i = 0; i < ROUNDS; i++) {
                Run one = relight(large, data, 1);
                Run two = relight(large, data, 2);
                Run tenth = relight(small, data, 2);
                workerRatios[i] = one.seconds() / two.seconds();
                sizeRatios[i] = two.seconds() / tenth.seconds();
                System.out.printf(
                        "Relight of 10,240 chunks: %s with one worker, %s with two; of 1,024: %s with two%n",
                        one, two, tenth);
            }
            System.out.printf("  two workers against one: %s times as fast%n", spread(workerRatios));
            System.out.printf("  ten times the chunks:    %s times as long%n", spread(sizeRatios));
        } finally {
            delete(scratch);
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

    private static Run relight(Path unlit, Path data, int workers) throws IOException {
        TestWorlds.copy(unlit, data.resolve("worlds/hills"));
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
        try (Store store =
                        Store.open(new LocalDisk(), data, settings, InstantSource.system(), new SimpleMeterRegistry());
                World world = store.catalogue().open("hills")) {
            long start = System.nanoTime();
            long cpuStart = cpuNanos();
            store.relight().run(world.dimension(""), Box.EVERYWHERE, _ -> {});
            store.checkpoints().run();
            double nanos = (double) (System.nanoTime() - start);
            return new Run(nanos / 1e9, (cpuNanos() - cpuStart) / nanos);
        } finally {
            delete(data);
        }
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    private static String spread(double[] values) {
        Arrays.sort(values);
        return "%.2f (%.2f to %.2f)".formatted(values[values.length / 2], values[0], values[values.length - 1]);
    }

    private static void delete(Path folder) throws IOException {
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
}
