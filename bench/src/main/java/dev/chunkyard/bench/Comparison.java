package dev.chunkyard.bench;

import com.google.common.net.HostAndPort;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.bench.Contender.Opened;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.Relay;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;
import org.jspecify.annotations.Nullable;

/**
 * Chunkyard beside its peers on the same chunks, as a shard meets them: a few alternating rounds with pauses between, and no
 * warming up. Each world has new processes.
 */
final class Comparison implements AutoCloseable {
    static final String WORLD = "world";

    private static final List<String> UNTUNED_WORLDS = List.of("nether-1.21.8", "lobby-26.1.2", "allblocks-1.20.5");
    private static final List<Row> ROWS = Stream.of(LoadRows.ALL, SaveRows.ALL, MapRows.ALL)
            .flatMap(List::stream)
            .toList();
    private static final int EARLY_ROUNDS = 10;
    private static final Duration PAUSE = Duration.ofMillis(200);
    private static final Duration FAR = Duration.ofMillis(1);

    interface Body {
        void run(Comparison comparison) throws IOException;
    }

    record Row(String name, Body body) {}

    interface Round {
        void run(Costs costs) throws IOException;
    }

    /** One way to do a row's task. */
    record Side(String name, Round round) {}

    interface ContenderRound {
        void run(Contender contender, Costs costs) throws IOException;
    }

    interface Work<T> {
        T run() throws IOException;
    }

    /** Microseconds for a chunk. The CPU is that of this process and the server together. */
    final class Costs {
        private final Samples wall = new Samples();
        private final Samples cpu = new Samples();

        /** Pauses, and then times the work of one round. */
        @CanIgnoreReturnValue
        <T> T time(Work<T> work) throws IOException {
            Uninterruptibles.sleepUninterruptibly(PAUSE);
            long cpuStart = cpuNanos();
            long start = System.nanoTime();
            T result = work.run();
            wall.add((System.nanoTime() - start) / 1e3 / chunks.size());
            cpu.add((cpuNanos() - cpuStart) / 1e3 / chunks.size());
            return result;
        }
    }

    private record Choice(List<String> worlds, List<Row> rows, int rounds, boolean far, boolean polar) {
        static Choice of(List<String> words) {
            List<String> worlds = new ArrayList<>();
            List<Row> rows = new ArrayList<>();
            int rounds = 10;
            for (String word : words) {
                List<Row> named = switch (word) {
                    case "loads" -> LoadRows.ALL;
                    case "saves" -> SaveRows.ALL;
                    default ->
                        ROWS.stream().filter(row -> row.name().equals(word)).toList();
                };
                if (!named.isEmpty()) rows.addAll(named);
                else if (Ints.tryParse(word) instanceof Integer count && count > 0) rounds = count;
                else if (TestWorlds.find(word).isPresent()) worlds.add(word);
                else if (!word.equals("far") && !word.equals("polar"))
                    throw new IllegalArgumentException(
                            "'" + word + "' is not a world in CHUNKYARD_TEST_WORLDS, a number"
                                    + " of rounds, far (1 ms of round trip), polar (as a further peer), loads, saves, or a row: "
                                    + ROWS.stream().map(Row::name).collect(Collectors.joining(", ")));
            }
            if (worlds.isEmpty())
                UNTUNED_WORLDS.stream()
                        .filter(name -> TestWorlds.find(name).isPresent())
                        .forEach(worlds::add);
            return new Choice(
                    worlds, rows.isEmpty() ? ROWS : rows, rounds, words.contains("far"), words.contains("polar"));
        }
    }

    final Path scratch;
    final Server server;
    final Chunkyard yard;
    final RegistryKey<DimensionType> type;
    final Contender ours;
    final Contender anvil;

    /** Those of the world that every contender can read, row by row. */
    final List<ChunkPos> chunks;

    private final Choice choice;
    private final @Nullable Relay relay;

    private Comparison(Path scratch, Choice choice) throws IOException {
        this.scratch = scratch;
        this.choice = choice;
        Game.start();
        Landscape landscape = choice.worlds().isEmpty()
                ? Landscape.find(scratch)
                : Landscape.named(choice.worlds().getFirst(), scratch);
        type = landscape.hasSky() ? DimensionType.OVERWORLD : DimensionType.THE_NETHER;
        anvil = new Contender.Anvil(scratch, type);
        landscape.copyTo(anvil.path(WORLD));
        server = Server.serving(landscape, scratch);
        relay = choice.far()
                ? new Relay(HostAndPort.fromString(server.address()).getPort(), FAR)
                : null;
        yard = Chunkyard.connect(relay == null ? server.address() : "localhost:" + relay.port());
        ours = new Contender.Remote(server, yard, scratch.resolve("data"), type);
        chunks = readableByAnvilLoader(landscape);
        System.out.printf(
                "%n%s, %,d chunks, %d processors%s. Microseconds a chunk: median (least to most) of %d rounds%n",
                landscape.name(),
                chunks.size(),
                Runtime.getRuntime().availableProcessors(),
                choice.far() ? ", 1 ms of added round trip" : "",
                choice.rounds());
    }

    static void run(Path scratch, String[] arguments) throws IOException, InterruptedException {
        Choice choice = Choice.of(List.of(arguments));
        if (choice.worlds().size() > 1) {
            for (String world : choice.worlds()) {
                List<String> words = new ArrayList<>(List.of("compare", world));
                Stream.of(arguments)
                        .filter(word -> !choice.worlds().contains(word))
                        .forEach(words::add);
                if (Child.command(
                                        List.of("-Dchunkyard.libexec=" + System.getProperty("chunkyard.libexec")),
                                        Main.class,
                                        words)
                                .inheritIO()
                                .start()
                                .waitFor()
                        != 0) throw new IOException("the comparison on " + world + " ended with an error");
            }
            return;
        }
        try (Comparison comparison = new Comparison(scratch, choice)) {
            for (Row row : choice.rows()) row.body().run(comparison);
        }
    }

    /** Chunkyard, AnvilLoader, and Polar if it was asked for. */
    List<Contender> contenders() throws IOException {
        return choice.polar() ? List.of(ours, anvil, polar()) : List.of(ours, anvil);
    }

    /** Polar, with the world in its file. */
    Contender polar() throws IOException {
        Contender polar = new Contender.Polar(scratch, type);
        if (Files.exists(polar.path(WORLD))) return polar;
        try (Opened source = loaded(ours);
                Opened target = polar.open(WORLD)) {
            target.instance().getChunkLoader().saveChunks(source.instance().getChunks());
        }
        return polar;
    }

    Opened loaded(Contender contender) throws IOException {
        Opened opened = contender.open(WORLD);
        Game.load(opened.instance(), chunks);
        return opened;
    }

    /** For a task that all the contenders do in the same way. */
    void compare(String title, ContenderRound round) throws IOException {
        compare(
                title,
                contenders().stream()
                        .map(contender -> new Side(contender.name(), costs -> round.run(contender, costs)))
                        .toList());
    }

    /** The first side is Chunkyard's. */
    void compare(String title, List<Side> sides) throws IOException {
        List<Costs> costs = sides.stream().map(_ -> new Costs()).toList();
        for (int round = 0; round < choice.rounds(); round++) {
            for (int side = 0; side < sides.size(); side++)
                sides.get(side).round().run(costs.get(side));
        }
        String row = "  %-12s %-26s %-10s %s%n";
        System.out.printf("%n%s%n", title);
        System.out.printf(row, "", "wall", "mean CPU", "the first's speed against it");
        for (int side = 0; side < sides.size(); side++) {
            Costs its = costs.get(side);
            Samples speeds = its.wall.over(costs.getFirst().wall);
            String early = speeds.count() > EARLY_ROUNDS
                    ? ", and " + Samples.round(speeds.first(EARLY_ROUNDS).median()) + " in the first " + EARLY_ROUNDS
                    : "";
            System.out.printf(
                    row,
                    sides.get(side).name(),
                    its.wall.spread(),
                    Samples.round(its.cpu.mean()),
                    side == 0 ? "" : speeds.spread() + early);
        }
    }

    /** It fails a chunk that holds a block that has since been renamed. */
    private List<ChunkPos> readableByAnvilLoader(Landscape landscape) throws IOException {
        var exceptions = MinecraftServer.getExceptionManager();
        exceptions.setExceptionHandler(_ -> {});
        try (Opened opened = anvil.open(WORLD)) {
            ChunkLoader loader = opened.instance().getChunkLoader();
            List<Chunk> read = new ArrayList<>();
            for (ChunkPos pos : landscape.chunks().keySet()) {
                if (loader.loadChunk(opened.instance(), pos.x(), pos.z()) instanceof Chunk chunk) read.add(chunk);
            }
            read.forEach(loader::unloadChunk);
            return read.stream()
                    .map(chunk -> new ChunkPos(chunk.getChunkX(), chunk.getChunkZ()))
                    .sorted(Comparator.comparingInt(ChunkPos::z).thenComparingInt(ChunkPos::x))
                    .toList();
        } finally {
            exceptions.setExceptionHandler(null);
        }
    }

    private long cpuNanos() {
        return Footprint.cpuNanos(ProcessHandle.current()) + Footprint.cpuNanos(server.handle());
    }

    @Override
    public void close() throws IOException {
        yard.close();
        if (relay != null) relay.close();
        server.close();
    }
}
