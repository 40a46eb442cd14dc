package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.bench.Contender.Opened;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;

/** Chunkyard beside AnvilLoader and Polar, on the same chunks, in alternating rounds. */
final class Comparison implements AutoCloseable {
    private static final String WORLD = "world";
    private static final int ROUNDS = 21;
    private static final int SERVER_STARTS = 3;
    private static final int WARM_UP_TURNS = 5;

    private interface Round {
        void run(Contender contender, Costs costs) throws IOException;
    }

    private interface Work<T> {
        T run() throws IOException;
    }

    /** Microseconds for a chunk. The CPU is that of this process and the server together. */
    private final class Costs {
        final Samples wall = new Samples();
        final Samples cpu = new Samples();

        @CanIgnoreReturnValue
        <T> T time(Work<T> work) throws IOException {
            long cpuStart = cpuNanos();
            long start = System.nanoTime();
            T result = work.run();
            wall.add((System.nanoTime() - start) / 1e3 / chunks.size());
            cpu.add((cpuNanos() - cpuStart) / 1e3 / chunks.size());
            return result;
        }
    }

    private final Path data;
    private final Landscape landscape;
    private final List<ChunkPos> chunks;
    private final Server server;
    private final Contender ours;
    private final Contender anvil;
    private final List<Contender> contenders;
    private int worlds;

    private Comparison(Path scratch, String[] names) throws IOException {
        Game.start();
        data = scratch.resolve("data");
        landscape = Landscape.find(scratch);
        anvil = new Contender.Anvil(scratch);
        landscape.copyTo(anvil.path(WORLD));
        landscape.copyTo(data.resolve("worlds").resolve(WORLD));
        server = new Server(data);
        ours = new Contender.Remote(server, data);
        Contender polar = new Contender.Polar(scratch);
        contenders = Stream.of(ours, anvil, polar)
                .filter(contender -> names.length == 0 || Stream.of(names).anyMatch(contender.name()::equalsIgnoreCase))
                .toList();
        if (contenders.size() < names.length)
            throw new IllegalArgumentException("the loaders are Chunkyard, AnvilLoader and Polar");
        chunks = readableByAnvilLoader();
        if (contenders.contains(polar)) {
            try (Opened source = loaded(ours);
                    Opened target = polar.open(WORLD)) {
                target.instance().getChunkLoader().saveChunks(source.instance().getChunks());
            }
        }
        System.out.printf(
                "%s, %,d chunks, %d processors. Microseconds a chunk: median (least to most) of %d rounds%n",
                landscape.name(), chunks.size(), Runtime.getRuntime().availableProcessors(), ROUNDS);
    }

    static void all(Path scratch, String[] names) throws IOException {
        try (Comparison comparison = new Comparison(scratch, names)) {
            comparison.loads();
            comparison.saves();
            comparison.autosaves();
        }
    }

    static void load(Path scratch, String[] names) throws IOException {
        try (Comparison comparison = new Comparison(scratch, names)) {
            comparison.loads();
        }
    }

    static void save(Path scratch, String[] names) throws IOException {
        try (Comparison comparison = new Comparison(scratch, names)) {
            comparison.saves();
        }
    }

    static void autosave(Path scratch, String[] names) throws IOException {
        try (Comparison comparison = new Comparison(scratch, names)) {
            comparison.autosaves();
        }
    }

    private void loads() throws IOException {
        compare(
                "Load into a fresh instance",
                Duration.ofSeconds(7),
                (contender, costs) -> costs.time(() -> loaded(contender)).close());
        Samples first = new Samples();
        Path cold = data.resolveSibling("cold");
        landscape.copyTo(cold.resolve("worlds").resolve(WORLD));
        for (int start = 0; start < SERVER_STARTS; start++) {
            try (Server started = new Server(cold)) {
                long begun = System.nanoTime();
                try (var _ = loaded(new Contender.Remote(started, cold))) {
                    first.add((System.nanoTime() - begun) / 1e3 / chunks.size());
                }
            }
        }
        System.out.println("  Chunkyard's first load after a server start: " + first.spread());
        printHeap();
    }

    private void saves() throws IOException {
        Map<Contender, Long> sizes = new LinkedHashMap<>();
        try (Opened source = loaded(ours)) {
            compare(
                    "Save into an empty world; Chunkyard also syncs, lights and checkpoints",
                    Duration.ofSeconds(2),
                    (contender, costs) -> {
                        String world = "empty-" + worlds++;
                        try (Opened target = contender.open(world)) {
                            ChunkLoader loader = target.instance().getChunkLoader();
                            costs.time(() -> {
                                loader.saveChunks(source.instance().getChunks());
                                contender.finish(world);
                                return world;
                            });
                            source.instance().getChunks().forEach(chunk -> {
                                // That is how AnvilLoader comes to close its files.
                                if (contender.equals(anvil)) loader.unloadChunk(chunk);
                            });
                        }
                        sizes.put(contender, syncedBytes(contender.path(world)));
                    });
        }
        System.out.println(sizes.entrySet().stream()
                .map(size -> "%s %,d".formatted(size.getKey().name(), size.getValue() / chunks.size()))
                .collect(Collectors.joining(", ", "  Bytes on disk a chunk: ", "")));
    }

    private void autosaves() throws IOException {
        Map<Contender, Opened> opened = new HashMap<>();
        for (Contender contender : contenders) opened.put(contender, loaded(contender));
        List<ChunkPos> shuffled = new ArrayList<>(chunks);
        Random random = new Random(1);
        compare(
                "saveChunksToStorage() with 1% of the chunks changed",
                Duration.ofSeconds(2), (contender, costs) -> {
                    InstanceContainer instance =
                            requireNonNull(opened.get(contender)).instance();
                    Collections.shuffle(shuffled, random);
                    shuffled.subList(0, Math.ceilDiv(chunks.size(), 100))
                            .forEach(pos -> Game.toggleLamp(instance, pos));
                    costs.time(() -> instance.saveChunksToStorage()
                            .thenApply(_ -> instance)
                            .join());
                    contender.finish(WORLD);
                    var _ = syncedBytes(contender.path(WORLD));
                });
        opened.values().forEach(Opened::close);
    }

    /** The contenders warm up in turns of equal time, since each makes the compiler revise the Minestom code they share. */
    private void compare(String title, Duration warmUpTurn, Round round) throws IOException {
        for (int turn = 0; turn < WARM_UP_TURNS; turn++) {
            for (Contender contender : contenders) {
                long end = System.nanoTime() + warmUpTurn.toNanos();
                while (System.nanoTime() - end < 0) round.run(contender, new Costs());
            }
        }
        Map<Contender, Costs> results = new LinkedHashMap<>();
        contenders.forEach(contender -> results.put(contender, new Costs()));
        for (int i = 0; i < ROUNDS; i++) {
            for (var result : results.entrySet()) round.run(result.getKey(), result.getValue());
        }
        String row = "  %-12s %-26s %-10s %s%n";
        System.out.printf("%n%s%n", title);
        System.out.printf(row, "", "wall", "mean CPU", "speed against AnvilLoader");
        results.forEach((contender, costs) -> System.out.printf(
                row,
                contender.name(),
                costs.wall.spread(),
                Samples.round(costs.cpu.mean()),
                results.get(anvil) instanceof Costs peer
                        ? peer.wall.over(costs.wall).spread()
                        : ""));
    }

    /** A read-only world makes the same chunks, and keeps no baselines. */
    private void printHeap() throws IOException {
        try (Chunkyard yard = Chunkyard.connect(server.address())) {
            double bare = heapOf(yard.world(WORLD).readOnly().loader());
            double tracked = heapOf(yard.world(WORLD).loader());
            System.out.printf(
                    "  A chunk takes %,.0f bytes of heap, and its baseline %.0f%% more%n",
                    bare, 100 * (tracked / bare - 1));
        }
    }

    private double heapOf(ChunkLoader loader) throws IOException {
        double before = settledHeap();
        Instance instance = Game.load(Game.instance(loader), chunks);
        double after = settledHeap();
        Game.drop(instance);
        return (after - before) / chunks.size();
    }

    /** Minestom lets go of unloaded chunks at its next tick. */
    private static double settledHeap() throws IOException {
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(200));
        return Footprint.own().heapBytes();
    }

    private Opened loaded(Contender contender) throws IOException {
        Opened opened = contender.open(WORLD);
        Game.load(opened.instance(), chunks);
        return opened;
    }

    /** It fails a chunk that holds a block that has since been renamed. */
    private List<ChunkPos> readableByAnvilLoader() throws IOException {
        var exceptions = MinecraftServer.getExceptionManager();
        exceptions.setExceptionHandler(_ -> {});
        try (Opened opened = anvil.open(WORLD)) {
            Game.load(opened.instance(), landscape.chunks().keySet());
            return landscape.chunks().keySet().stream()
                    .filter(pos -> requireNonNull(opened.instance().getChunk(pos.x(), pos.z())).getSections().stream()
                            .anyMatch(section -> !section.blockPalette().isEmpty()))
                    .toList();
        } finally {
            exceptions.setExceptionHandler(null);
        }
    }

    /** Syncs a world's files, so that no contender's sync has to write what another left, and returns their size. */
    private static long syncedBytes(Path world) throws IOException {
        long bytes = 0;
        try (Stream<Path> paths = Files.walk(world)) {
            for (Path path : paths.filter(Files::isRegularFile).toList()) {
                try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
                    file.force(false);
                    bytes += file.size();
                }
            }
        }
        return bytes;
    }

    private long cpuNanos() {
        return Footprint.cpuNanos(ProcessHandle.current()) + Footprint.cpuNanos(server.handle());
    }

    @Override
    public void close() {
        server.close();
    }
}
