package dev.chunkyard.bench;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Clones 10,000 islands from a template, edits and closes each, and looks at what stays behind. */
final class IslandsBenchmark {
    private static final int ISLANDS = 10_000, WARM_UP_ISLANDS = 200, AT_ONCE = 8, STARTS = 3;
    private static final ChunkPos HOME = new ChunkPos(8, 8);

    private IslandsBenchmark() {}

    static void run(Path scratch, String[] args) throws IOException, InterruptedException {
        Game.start();
        Path data = scratch.resolve("data");
        for (ChunkPos pos : HOME.around(1))
            PlainAnvil.write(
                    data.resolve("worlds/template/region"), pos, ChunkEncoder.encode(Terrain.hills(pos), null));
        try (Server server = new Server(data);
                Chunkyard yard = Chunkyard.connect(server.address())) {
            Game.drop(Game.load(Game.instance(yard.world("template").loader()), HOME.around(1)));
            play(yard, "warm-", WARM_UP_ISLANDS);
            System.out.printf("%-14s %s%n", "", Footprint.HEADING);
            printAtRest("before", server);
            long start = System.nanoTime();
            play(yard, "island-", ISLANDS);
            double seconds = (System.nanoTime() - start) / 1e9;
            printAtRest("after", server);
            System.out.printf("%,d islands took %.0f s%n", ISLANDS, seconds);
        }
        Samples with = new Samples(), without = new Samples();
        for (int start = 0; start < STARTS; start++) {
            with.add(startMillis(data));
            without.add(startMillis(scratch.resolve("empty")));
        }
        System.out.printf("Milliseconds to start: %s with them, %s with none%n", with.spread(), without.spread());
    }

    private static void play(Chunkyard yard, String prefix, int islands) {
        AtomicInteger next = new AtomicInteger();
        Game.inParallel(AT_ONCE, _ -> {
            for (int number; (number = next.getAndIncrement()) < islands; ) {
                LiveInstance island =
                        Game.load(yard.createWorld(prefix + number, "template").createInstance(), List.of(HOME));
                Game.toggleLamp(island, HOME);
                island.save().join();
                Game.drop(island);
            }
        });
    }

    private static void printAtRest(String moment, Server server) throws IOException, InterruptedException {
        server.flush("template");
        long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
        while (server.metrics().sum("chunkyard_worlds_open") > 0 && System.nanoTime() - deadline < 0)
            Thread.sleep(1000);
        System.out.printf("%-14s %s%n", "server " + moment, server.footprint());
        System.out.printf("%-14s %s%n", "shard " + moment, Footprint.own());
    }

    private static double startMillis(Path data) throws IOException {
        long start = System.nanoTime();
        try (var _ = new Server(data)) {
            return (System.nanoTime() - start) / 1e6;
        }
    }
}
