package dev.chunkyard.bench;

import java.util.Arrays;
import java.nio.file.Files;
import java.util.HashMap;
import java.io.IOException;
import java.util.Map;
import java.nio.file.Path;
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
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.InstantSource;

/**
 * How the server's relight job scales with workers and with the size of the world: from unlit region files to lit and
 * synced ones, without rests. Run it with {@code -Xmx512m} to see that the heap need not grow.
 */
public final class RelightBenchmark {
    private static final int ROUNDS = 3;
    private static final long CACHE_BYTES = 160L << 20;

    private RelightBenchmark() {}

    public static void main(String[] args) throws IOException {
        Path scratch = Files.createTempDirectory("chunkyard-relight");
        try {
            Path small = generate(scratch.resolve("small"), 1, 1);
            Path large = generate(scratch.resolve("large"), 5, 2);
            Path data = scratch.resolve("data");
            var _ = seconds(large, data, 2);
            double[] workerRatios = new double[ROUNDS], sizeRatios = new double[ROUNDS];
            for (int i = 0; i < ROUNDS; i++) {
                double one = seconds(large, data, 1);
                double two = seconds(large, data, 2);
                double tenth = seconds(small, data, 2);
                workerRatios[i] = one / two;
                sizeRatios[i] = two / tenth;
                System.out.printf(
                        "Relight of 10,240 chunks: %.2f s with one worker, %.2f s with two; of 1,024: %.2f s with two%n",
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

    private static double seconds(Path unlit, Path data, int workers) throws IOException {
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
        try (Store store = Store.open(new LocalDisk(), data, settings, InstantSource.system(), new SimpleMeterRegistry());
                World world = store.catalogue().open("hills")) {
            long start = System.nanoTime();
            store.relight().run(world.dimension(""), Box.EVERYWHERE, _ -> {});
            store.checkpoints().run();
            return (System.nanoTime() - start) / 1e9;
        } finally {
            delete(data);
        }
    }

    private static String spread(double[] values) {
        Arrays.sort(values);
        return "%.2f (%.2f to %.2f)".formatted(values[values.length / 2], values[0], values[values.length - 1]);
    }

    private static void delete(Path folder) throws IOException {
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
}
