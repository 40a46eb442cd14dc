package dev.chunkyard.bench;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.anvil.AnvilLoader;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;

/** What takes a new process: a command, a server's start, and a shard's first load. */
final class StartBenchmark {
    private static final int ROUNDS = 5;

    private StartBenchmark() {}

    /** The argument is the folder of another release, to take turns with. */
    static void starts(Path scratch, String[] args) throws IOException, InterruptedException {
        List<Launcher> launchers = Stream.concat(
                        Stream.of(Launcher.OURS), Stream.of(args).limit(1).map(home -> new Launcher(Path.of(home))))
                .toList();
        List<Samples> starts = launchers.stream().map(_ -> new Samples()).toList();
        List<Samples> lists = launchers.stream().map(_ -> new Samples()).toList();
        // The first round makes the data folders, and does not count.
        for (int round = 0; round <= ROUNDS; round++) {
            for (int i = 0; i < launchers.size(); i++) {
                long start = System.nanoTime();
                try (Server server = new Server(launchers.get(i), scratch.resolve("data-" + i), List.of())) {
                    if (round == 0) continue;
                    starts.get(i).add((System.nanoTime() - start) / 1e6);
                    // So that the command is timed, and not the server's first call.
                    var _ = list(launchers.get(i), server);
                    lists.get(i).add(list(launchers.get(i), server));
                }
            }
        }
        System.out.printf("Milliseconds: median (least to most) of %d rounds%n", ROUNDS);
        print("chunkyard list", lists, "the other release");
        print("A server's start", starts, "the other release");
    }

    /** Arguments name worlds. */
    static void firstLoad(Path scratch, String[] args) throws IOException {
        System.out.printf("Milliseconds for all chunks, in new processes: median (least to most) of %d%n", ROUNDS);
        for (String name : args.length > 0 ? List.of(args) : List.of("nether-1.21.8", "lobby-26.1.2")) {
            Landscape landscape = Landscape.named(name, scratch.resolve(name));
            Path data = scratch.resolve(name).resolve("data");
            Path files = landscape.copyTo(scratch.resolve(name).resolve("anvil"));
            Files.write(
                    files.resolve("chunks"),
                    landscape.chunks().keySet().stream()
                            .map(pos -> pos.x() + " " + pos.z())
                            .toList());
            landscape.copyTo(data.resolve("worlds/world"));
            // A world is lit once in its life, and not at each start.
            try (Server server = new Server(data)) {
                server.readAll("world");
            }
            Loads ours = new Loads(), second = new Loads(), anvil = new Loads();
            for (int round = 0; round < ROUNDS; round++) {
                try (Server server = new Server(data)) {
                    ours.time(files, landscape.hasSky(), server.address());
                    second.time(files, landscape.hasSky(), server.address());
                }
                anvil.time(files, landscape.hasSky(), Shard.NO_SERVER);
            }
            System.out.printf(
                    "%s, %,d chunks%n", landscape.name(), landscape.chunks().size());
            print("The server's first shard", List.of(ours.all, anvil.all), "AnvilLoader");
            print("  of which opening the world", List.of(ours.opening), "");
            print("Its second shard", List.of(second.all, anvil.all), "AnvilLoader");
            print("  of which opening the world", List.of(second.opening), "");
        }
    }

    private static double list(Launcher launcher, Server server) throws IOException, InterruptedException {
        long start = System.nanoTime();
        Process command = launcher.command(List.of(), List.of("list", "--server", server.address()))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        if (command.waitFor() != 0) throw new IOException("`chunkyard list` ended with an error");
        return (System.nanoTime() - start) / 1e6;
    }

    private static void print(String row, List<Samples> sides, String peer) {
        System.out.printf("%-32s %s", row, sides.getFirst().spread());
        if (sides.size() > 1)
            System.out.printf(
                    "; %s %s; our speed against it %s",
                    peer,
                    sides.getLast().spread(),
                    sides.getLast().over(sides.getFirst()).spread());
        System.out.println();
    }

    /** Milliseconds. */
    private static final class Loads {
        final Samples opening = new Samples();
        final Samples all = new Samples();

        void time(Path files, boolean hasSky, String server) throws IOException {
            try (Child shard =
                    new Child(List.of(), Shard.class, List.of(files.toString(), String.valueOf(hasSky), server))) {
                Matcher nanos = shard.expect("Opened at (\\d+), loaded at (\\d+)");
                opening.add(Long.parseLong(nanos.group(1)) / 1e6);
                all.add(Long.parseLong(nanos.group(2)) / 1e6);
            }
        }
    }

    /** Starts Minestom and makes a client, and then times opening a world, which is its first call, and loading it all. */
    static final class Shard {
        static final String NO_SERVER = "-";

        private Shard() {}

        public static void main(String[] args) throws IOException {
            Path files = Path.of(args[0]);
            List<ChunkPos> chunks = Files.readAllLines(files.resolve("chunks")).stream()
                    .map(Shard::pos)
                    .toList();
            Game.start();
            RegistryKey<DimensionType> type =
                    Boolean.parseBoolean(args[1]) ? DimensionType.OVERWORLD : DimensionType.THE_NETHER;
            Chunkyard yard = args[2].equals(NO_SERVER) ? null : Chunkyard.connect(args[2]);
            long start = System.nanoTime();
            ChunkLoader loader = yard == null
                    ? new AnvilLoader(files, Contender.OVERWORLD)
                    : yard.world("world").loader();
            long opened = System.nanoTime();
            Game.load(Game.instance(loader, type), chunks);
            long loaded = System.nanoTime();
            System.out.println("Opened at " + (opened - start) + ", loaded at " + (loaded - start));
            Runtime.getRuntime().halt(0);
        }

        private static ChunkPos pos(String line) {
            int space = line.indexOf(' ');
            return new ChunkPos(
                    Integer.parseInt(line.substring(0, space)), Integer.parseInt(line.substring(space + 1)));
        }
    }
}
