package dev.chunkyard.bench;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.group.DataFolder;
import dev.chunkyard.testkit.Ports;
import dev.chunkyard.v1.CreateWorldRequest;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.ListWorldsRequest;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.WorldNotes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;

/**
 * A million worlds beside a thousand, each on a cluster of one node, whose folder is written directly. A thousand of each
 * are real, empty worlds. The others are never opened, and are only entries in {@code worlds}, {@code ids} and the roster's
 * file. That is all that a start reads of a world, unless the file is lost. The folders are in the page cache.
 */
final class NamesBenchmark {
    private static final int REAL = 1000, PAGE = 100, STARTS = 3;

    /** Below what ext4 allows a file. */
    private static final int MOST_LINKS = 50_000;

    /** The real worlds lie evenly among the others. */
    private record Node(DataFolder data, int worlds, int peerPort) {
        Server start() throws IOException {
            return new Server(
                    data.root(), List.of("--cluster-node", "a", "--cluster-peers", "a=127.0.0.1:" + peerPort));
        }

        int step() {
            return worlds / REAL;
        }
    }

    private record Running(Node node, Server server) {
        WorldServiceGrpc.WorldServiceBlockingStub calls() {
            return WorldServiceGrpc.newBlockingStub(server.channel());
        }

        String real(int number) {
            return name(number * node.step());
        }
    }

    private NamesBenchmark() {}

    static void run(Path scratch, String[] args) throws IOException, InterruptedException {
        int thousands = args.length > 0 ? Integer.parseInt(args[0]) : 1000;
        Node few = filled(scratch.resolve("few"), REAL), many = filled(scratch.resolve("many"), thousands * REAL);
        System.out.printf("With %,d worlds, with %,d, and the ratio%n", few.worlds(), many.worlds());
        Samples small = new Samples(), large = new Samples();
        for (int start = 0; start < STARTS; start++) {
            try (Server one = timedStart(few, small);
                    Server other = timedStart(many, large)) {
                if (start < STARTS - 1) continue;
                System.out.printf("  start, s     %s; %s%n", small.spread(), large.spread());
                measure(List.of(new Running(few, one), new Running(many, other)));
                System.out.printf(
                        "  heap, MiB    %.0f; %.0f%n",
                        one.footprint().heapBytes() / (1 << 20),
                        other.footprint().heapBytes() / (1 << 20));
            }
        }
    }

    private static void measure(List<Running> both) {
        row("open", both, (at, number) -> {
            var _ = at.calls()
                    .getWorld(GetWorldRequest.newBuilder()
                            .setDimension(DimensionName.newBuilder().setWorld(world(at.real(number))))
                            .build());
        });
        row("list " + PAGE, both, (at, number) -> {
            if (list(at, at.real(number % (REAL - PAGE)), PAGE).size() != PAGE)
                throw new IllegalStateException("the page is short");
        });
        row("create", both, (at, number) -> {
            if (!at.calls()
                    .createWorld(CreateWorldRequest.newBuilder()
                            .setName(at.real(number) + "-new")
                            .build())
                    .getCreated()) throw new IllegalStateException("the world was there");
        });
    }

    /** Calls each side in turn, once for each real world. The first half warms up. */
    private static void row(String what, List<Running> both, ObjIntConsumer<Running> call) {
        List<Samples> times = List.of(new Samples(), new Samples());
        for (int i = 0; i < REAL; i++) {
            int number = i * 387 % REAL;
            for (int turn = 0; turn < 2; turn++) {
                int side = (i + turn) % 2;
                (i < REAL / 2 ? new Samples() : times.get(side)).time(() -> call.accept(both.get(side), number));
            }
        }
        System.out.printf(
                "  %-12s %s; %s; %.2f%n",
                what + ", us",
                times.get(0).percentiles(),
                times.get(1).percentiles(),
                times.get(1).median() / times.get(0).median());
    }

    /** Until it has answered with its last world. */
    private static Server timedStart(Node node, Samples seconds) throws IOException {
        long start = System.nanoTime();
        Server server = node.start();
        if (!list(new Running(node, server), name(node.worlds() - 2), 1).equals(List.of(name(node.worlds() - 1))))
            throw new IllegalStateException("the node has not taken the worlds that were written for it");
        seconds.add((System.nanoTime() - start) / 1e9);
        return server;
    }

    private static List<String> list(Running at, String after, int size) {
        return at.calls()
                .listWorlds(ListWorldsRequest.newBuilder()
                        .setAfter(after)
                        .setPageSize(size)
                        .build())
                .getNamesList();
    }

    private static Node filled(Path folder, int worlds) throws IOException {
        Node node = new Node(DataFolder.at(folder.resolve("data")), worlds, Ports.free());
        node.start().close();
        Path places = node.data().worlds(), ids = node.data().ids();
        ByteArrayDataOutput roster = ByteStreams.newDataOutput();
        roster.writeInt(1);
        roster.writeInt(worlds);
        for (int number = 0; number < worlds; number++) {
            UUID id = id(number);
            roster.writeUTF(name(number));
            roster.writeLong(id.getMostSignificantBits());
            roster.writeLong(id.getLeastSignificantBits());
            if (number % node.step() != 0) continue;
            Files.writeString(
                    Files.createDirectory(places.resolve(name(number))).resolve(WorldNotes.FILE),
                    "{\"format\": 1, \"id\": \"%s\", \"sky\": {}, \"rollbacks\": []}".formatted(id));
            Files.writeString(ids.resolve(id.toString()), "1\n" + name(number));
        }
        byte[] content = roster.toByteArray();
        roster.writeLong(Hashes.of(content, 0, content.length));
        Files.write(node.data().roster(), roster.toByteArray());
        List<IntFunction<Path>> entries = List.of(
                number -> places.resolve(name(number)),
                number -> ids.resolve(id(number).toString()));
        Game.inParallel(2, kind -> standIn(node, folder.resolve("empty-" + kind), entries.get(kind)));
        return node;
    }

    private static void standIn(Node node, Path empties, IntFunction<Path> entry) {
        try {
            Path empty = Files.createDirectory(empties);
            for (int number = 0; number < node.worlds(); number++) {
                if (number % MOST_LINKS == 0) empty = Files.createFile(empties.resolve(Integer.toString(number)));
                if (number % node.step() != 0) Files.createLink(entry.apply(number), empty);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static WorldName world(String name) {
        return WorldName.newBuilder().setName(name).build();
    }

    private static String name(int number) {
        return "island-" + (10_000_000 + number);
    }

    private static UUID id(int number) {
        return new UUID(Hashes.mix(number, 1), Hashes.mix(number, 2));
    }
}
