package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.light.LightChange;
import dev.chunkyard.light.LightEngine;
import dev.chunkyard.light.LightView;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.block.Block;

/**
 * The CPU time of our light engine and of Minestom's on the same blocks in memory, in alternating rounds. The arguments
 * name worlds; generated hills stand in if none of them is there.
 */
public final class LightBenchmark {
    private static final List<String> WORLDS = List.of("overworld-1.20.5", "nether-1.21.8", "lobby-26.1.2");
    private static final int WARM_UP_ROUNDS = 2, ROUNDS = 5, TORCHES = 20;
    /** Our side of a round is so short that it is repeated, to warm up and to be timed over a like span. */
    private static final int REPEATS = 10;

    private static final BlockState TORCH = BlockState.parse("torch");
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private record Spot(ChunkPos pos, int cell) {}

    private final SortedMap<ChunkPos, ChunkData> blocks;
    private final Map<ChunkPos, ChunkLight> light = new HashMap<>();
    private final LightEngine engine = new LightEngine();
    private final boolean hasSky;
    private final Collection<List<ChunkPos>> squares;

    private LightBenchmark(SortedMap<ChunkPos, ChunkData> blocks, boolean hasSky) {
        this.blocks = blocks;
        this.hasSky = hasSky;
        squares = blocks.keySet().stream()
                .collect(Collectors.groupingBy(pos -> new ChunkPos(pos.x() >> 3, pos.z() >> 3)))
                .values();
    }

    public static void main(String[] args) throws IOException, NoSuchMethodException {
        MinecraftServer.init();
        List<Path> worlds = (args.length == 0 ? WORLDS : List.of(args))
                .stream().flatMap(name -> TestWorlds.find(name).stream()).toList();
        for (Path world : worlds) {
            String name = world.getFileName().toString();
            boolean hasSky = !name.contains("nether");
            SortedMap<ChunkPos, ChunkData> blocks = new TreeMap<>();
            PlainAnvil.finished(TestWorlds.regionFolder(world), hasSky).forEach((pos, c) -> blocks.put(pos, c.chunk()));
            new LightBenchmark(blocks, hasSky).run(name);
        }
        if (worlds.isEmpty()) {
            SortedMap<ChunkPos, ChunkData> hills = new TreeMap<>();
            new ChunkPos(0, 0).around(11).forEach(pos -> hills.put(pos, Terrain.hills(pos)));
            new LightBenchmark(hills, true).run("generated hills");
        }
        MinecraftServer.stopCleanly();
    }

    private void run(String name) throws NoSuchMethodException {
        System.out.printf(
                "%nLight, %s, %,d chunks. CPU microseconds, median (least to most) of %d rounds%n",
                name, blocks.size(), ROUNDS);
        try (var peer = new MinestomLight(blocks.values(), hasSky)) {
            compare(
                    "full relight, a chunk",
                    () -> lightAll(LightChange.Recomputed::new, false),
                    () -> cpuMicros(peer::relightAll) / blocks.size());
            double[] arrivals = DoubleStream.generate(() -> lightAll(LightChange.Arrived::new, true))
                    .limit((WARM_UP_ROUNDS * REPEATS) + ROUNDS)
                    .skip(WARM_UP_ROUNDS * REPEATS)
                    .toArray();
            System.out.printf("  %-42s Chunkyard %s%n", "first light as squares arrive, a chunk", spread(arrivals));
            List<Spot> spots = spots();
            compare(
                    "torch, against relight(chunk)",
                    () -> torches(spots),
                    () -> peerTorches(peer, spots, spot -> peer.relightChunk(spot.pos())));
            compare(
                    "torch, against invalidated sections only",
                    () -> torches(spots),
                    () -> peerTorches(peer, spots, spot -> peer.relightInvalidated(spot.pos(), spot.cell())));
        }
    }

    /** Lights the world from nothing, square by square. If it {@code grows}, a square is absent until its turn. */
    private double lightAll(Function<ChunkPos, LightChange> change, boolean grows) {
        light.clear();
        Map<ChunkPos, ChunkData> present = new HashMap<>(grows ? Map.of() : blocks);
        return cpuMicros(() -> {
                    for (List<ChunkPos> square : squares) {
                        if (grows) square.forEach(pos -> present.put(pos, blocks.get(pos)));
                        update(present, square.stream().map(change).toList());
                    }
                })
                / blocks.size();
    }

    private void update(Map<ChunkPos, ChunkData> world, List<LightChange> changes) {
        LightView view = pos -> {
            ChunkData chunk = world.get(pos);
            return chunk == null ? null : new LightView.Column(chunk, light.get(pos));
        };
        light.putAll(engine.update(view, hasSky, changes));
    }

    /** Cells of air on a solid floor, in caves and in the open alike. */
    private List<Spot> spots() {
        var random = new Random(1);
        List<ChunkData> chunks = List.copyOf(blocks.values());
        Set<Spot> spots = new LinkedHashSet<>();
        while (spots.size() < TORCHES) {
            ChunkData chunk = chunks.get(random.nextInt(chunks.size()));
            int cell = random.nextInt(chunk.minSection() << 12, chunk.endSection() << 12);
            if (chunk.block(cell).isAir() && chunk.block(cell - 256).optics().opacity() == 15) {
                spots.add(new Spot(chunk.pos(), cell));
            }
        }
        return List.copyOf(spots);
    }

    /** Places and removes a torch at each spot, and returns the mean time of the light for one edit. */
    private double torches(List<Spot> spots) {
        double micros = 0;
        for (Spot spot : spots) {
            ChunkData bare = requireNonNull(blocks.get(spot.pos()));
            ChunkData lit = bare.with(ChunkEdit.builder()
                    .block(spot.cell(), bare.block(spot.cell()), TORCH)
                    .build());
            micros += edit(bare, lit) + edit(lit, bare);
        }
        return micros / (2 * spots.size());
    }

    private double edit(ChunkData before, ChunkData after) {
        blocks.put(after.pos(), after);
        long start = THREADS.getCurrentThreadCpuTime();
        update(blocks, List.of(new LightChange.Edited(after.pos(), before)));
        return (THREADS.getCurrentThreadCpuTime() - start) / 1e3;
    }

    private static double peerTorches(MinestomLight peer, List<Spot> spots, Consumer<Spot> relight) {
        double micros = 0;
        for (Spot spot : spots) {
            for (Block block : List.of(Block.TORCH, Block.AIR)) {
                peer.set(spot.pos(), spot.cell(), block);
                micros += cpuMicros(() -> relight.accept(spot));
            }
        }
        return micros / (2 * spots.size());
    }

    private static void compare(String task, DoubleSupplier chunkyard, DoubleSupplier minestom) {
        double[] ours = new double[ROUNDS], theirs = new double[ROUNDS], ratios = new double[ROUNDS];
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            int i = Math.max(0, round);
            ours[i] = DoubleStream.generate(chunkyard).limit(REPEATS).sum() / REPEATS;
            theirs[i] = minestom.getAsDouble();
            ratios[i] = theirs[i] / ours[i];
        }
        System.out.printf(
                "  %-42s Chunkyard %-18s Minestom %-28s ratio 1/%s%n",
                task, spread(ours), spread(theirs), spread(ratios));
    }

    private static String spread(double[] values) {
        Arrays.sort(values);
        return "%,.0f (%,.0f to %,.0f)".formatted(values[values.length / 2], values[0], values[values.length - 1]);
    }

    /** The time of all Java threads, since Minestom works in a pool. The compiler and the collector are left out. */
    static double cpuMicros(Runnable work) {
        Map<Long, Long> before = threadNanos();
        work.run();
        return threadNanos().entrySet().stream()
                        .mapToLong(thread -> Math.max(0, thread.getValue() - before.getOrDefault(thread.getKey(), 0L)))
                        .sum()
                / 1e3;
    }

    private static Map<Long, Long> threadNanos() {
        Map<Long, Long> nanos = new HashMap<>();
        for (long id : THREADS.getAllThreadIds()) nanos.put(id, THREADS.getThreadCpuTime(id));
        return nanos;
    }
}
