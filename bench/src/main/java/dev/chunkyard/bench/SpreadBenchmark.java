package dev.chunkyard.bench;

import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.ClusterProcesses;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How evenly a cluster shares out islands, and what a node saves when there are twice as many. It needs Linux. The nodes have
 * only the quick JIT compiler, since six full ones would take all of two cores for many minutes.
 */
final class SpreadBenchmark {
    private static final int PLAYED = 400;
    private static final Duration WARM_UP = Duration.ofSeconds(5), IDLE = Duration.ofSeconds(5);

    /** The default time between checkpoints, so that it holds one of each group. */
    private static final Duration WINDOW = Duration.ofSeconds(30);

    private SpreadBenchmark() {}

    static void run(Path scratch, String[] args) throws IOException, InterruptedException {
        int islands = args.length > 0 ? Integer.parseInt(args[0]) : 2000;
        int turnsPerSecond = args.length > 1 ? Integer.parseInt(args[1]) : 80;
        int played = Math.min(islands, PLAYED);
        Game.start();
        List<Usage> three;
        try (ClusterProcesses cluster = start(scratch, 3)) {
            var _ = idle(cluster);
            try (Islanders players = settle(cluster, played)) {
                players.play(played, turnsPerSecond);
                three = underLoad(cluster, players);
                players.stop();
            }
        }
        try (ClusterProcesses cluster = start(scratch, 5)) {
            double idle = idle(cluster);
            try (Islanders players = settle(cluster, islands)) {
                printShares(cluster);
                int sixth = cluster.newNode();
                cluster.start(sixth);
                // It starts to wait once it listens for its peers.
                String peer = ClusterProcesses.name(sixth) + "=" + cluster.peerAddress(sixth);
                while (!cluster.logs().contains("chunkyard cluster add " + peer)
                        && cluster.process(sixth).isAlive()) Thread.sleep(500);
                players.play(played, turnsPerSecond);
                change(cluster, players, "add", peer);
                printShares(cluster);
                compare(three, underLoad(cluster, players), idle, turnsPerSecond);

                int leaving = cluster.awaitWhole();
                change(cluster, players, "remove", ClusterProcesses.name(leaving), "--yes");
                cluster.stop(leaving);
                players.stop();
                printShares(cluster);
                System.out.printf("No save failed, and all %,d blocks are there%n", players.checkBlocks());
            }
        }
    }

    private static Islanders settle(ClusterProcesses cluster, int islands) {
        long start = System.nanoTime();
        Islanders players = new Islanders(cluster.addresses(), islands);
        System.out.printf("%,d islands were cloned and edited in %.0f s%n", islands, secondsSince(start));
        return players;
    }

    private static void change(ClusterProcesses cluster, Islanders players, String... words) {
        var _ = players.take();
        long start = System.nanoTime();
        StringWriter errors = new StringWriter();
        String[] command = Stream.of(List.of("cluster"), List.of(words), List.of("--server", cluster.addresses()))
                .flatMap(List::stream)
                .toArray(String[]::new);
        if (dev.chunkyard.cli.Main.run(new PrintWriter(Writer.nullWriter()), new PrintWriter(errors), command) != 0)
            throw new IllegalStateException(errors.toString());
        System.out.printf(
                "`cluster %s` took %.0f s. Saves meanwhile, in ms: %s%n",
                words[0], secondsSince(start), players.take().percentiles());
    }

    private static void printShares(ClusterProcesses cluster) throws IOException {
        cluster.awaitWhole();
        List<Double> folders = new ArrayList<>(), worlds = new ArrayList<>(), leads = new ArrayList<>();
        for (int node : cluster.running()) {
            folders.add(mebibytes(cluster.data(node), _ -> true));
            worlds.add(mebibytes(cluster.data(node), file -> file.toString().contains("/worlds/")));
            leads.add((double)
                    Collections.frequency(cluster.byGroup(node, "leader").values(), 1.0));
        }
        printShares("data folder, MiB", folders);
        printShares("its worlds, MiB", worlds);
        printShares("groups led", leads);
    }

    private static void printShares(String what, List<Double> byNode) {
        DoubleSummaryStatistics all = byNode.stream().collect(Collectors.summarizingDouble(Double::doubleValue));
        System.out.printf(
                "  %-17s %s   %+.0f%% to %+.0f%% of an even share%n",
                what,
                byNode.stream().map("%5.0f"::formatted).collect(Collectors.joining()),
                100 * (all.getMin() / all.getAverage() - 1),
                100 * (all.getMax() / all.getAverage() - 1));
    }

    /** A file with several names counts once. */
    private static double mebibytes(Path folder, Predicate<Path> counted) throws IOException {
        Map<Object, Long> sizes = new HashMap<>();
        Files.walkFileTree(folder, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes about) {
                if (counted.test(file)) sizes.put(about.fileKey(), about.size());
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException gone) {
                return FileVisitResult.CONTINUE;
            }
        });
        return sizes.values().stream().mapToLong(Long::longValue).sum() / 0x1p20;
    }

    private static void compare(List<Usage> three, List<Usage> six, double idle, int turnsPerSecond) {
        System.out.printf(
                "The busiest of six nodes uses %.0f%% less CPU than that of three, and writes %.0f%% less%n",
                100 * (1 - most(six, Usage::cpuSeconds) / most(three, Usage::cpuSeconds)),
                100 * (1 - most(six, Usage::writtenBytes) / most(three, Usage::writtenBytes)));
        double perTurn =
                (most(six, Usage::cpuSeconds) - idle * idleMessages(6, 18) / idleMessages(5, 18)) / turnsPerSecond;
        double idleOnThirty = idle * idleMessages(30, 144) / idleMessages(5, 18);
        System.out.printf(
                "On paper a core for each node carries %,.0f turns a second on three nodes, and %,.0f on 30, which idle at %.0f%%%n",
                turnsPerSecond / most(three, Usage::cpuSeconds),
                (1 - idleOnThirty) / (perTurn * 6 / 30),
                100 * idleOnThirty);
    }

    /** What a node sends and gets in a second: a heartbeat for each follower every 150 ms, and a greeting for each peer every 1,200. */
    private static double idleMessages(int nodes, int groups) {
        return 2.0 * 2 * groups / nodes / 0.15 + 2 * (nodes - 1) / 1.2;
    }

    private static double most(List<Usage> nodes, ToDoubleFunction<Usage> measure) {
        return nodes.stream().mapToDouble(measure).max().orElseThrow();
    }

    /** Returns the mean share of a core. */
    private static double idle(ClusterProcesses cluster) throws IOException, InterruptedException {
        List<Usage> used = watch(cluster, IDLE);
        System.out.println("Idle");
        print(used);
        return used.stream().mapToDouble(Usage::cpuSeconds).average().orElseThrow();
    }

    private static List<Usage> underLoad(ClusterProcesses cluster, Islanders players)
            throws IOException, InterruptedException {
        Thread.sleep(WARM_UP);
        var _ = players.take();
        List<Usage> used = watch(cluster, WINDOW);
        Samples saves = players.take();
        System.out.printf(
                "%.0f turns a second. Saves, in ms: %s%n",
                (double) saves.count() / WINDOW.toSeconds(), saves.percentiles());
        print(used);
        return used;
    }

    /** Each node's use of a second. */
    private static List<Usage> watch(ClusterProcesses cluster, Duration time) throws IOException, InterruptedException {
        List<Usage> used = new ArrayList<>();
        long start = System.nanoTime();
        for (int node : cluster.running()) used.add(Usage.of(cluster.process(node)));
        Thread.sleep(time.minusNanos(System.nanoTime() - start));
        double seconds = secondsSince(start);
        for (int node : cluster.running())
            used.set(node, Usage.of(cluster.process(node)).rateSince(used.get(node), seconds));
        return used;
    }

    private static void print(List<Usage> nodes) {
        printRow("CPU, % of a core", nodes, node -> 100 * node.cpuSeconds());
        printRow("written, KiB/s", nodes, node -> node.writtenBytes() / 1024);
        printRow("dirtied, MiB/s", nodes, node -> node.dirtiedBytes() / (1 << 20));
        System.out.println("  the busiest's threads: "
                + Collections.max(nodes, Comparator.comparingDouble(Usage::cpuSeconds))
                        .busiestThreads());
    }

    private static void printRow(String what, List<Usage> nodes, ToDoubleFunction<Usage> measure) {
        System.out.printf(
                "  %-17s %s%n",
                what,
                nodes.stream()
                        .map(node -> "%8.1f".formatted(measure.applyAsDouble(node)))
                        .collect(Collectors.joining()));
    }

    private static ClusterProcesses start(Path scratch, int nodes) throws IOException {
        ClusterProcesses cluster =
                ClusterBenchmark.cluster(scratch.resolve(nodes + "-nodes"), nodes, "-XX:TieredStopAtLevel=1");
        Path regions =
                cluster.data(0).resolve("worlds").resolve(Islanders.TEMPLATE).resolve("region");
        for (ChunkPos pos : Islanders.HOME.around(1))
            PlainAnvil.write(regions, pos, ChunkEncoder.encode(Terrain.hills(pos), null));
        long start = System.nanoTime();
        cluster.startAll();
        System.out.printf("%d nodes started and spread in %.0f s%n", nodes, secondsSince(start));
        return cluster;
    }

    private static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }
}
