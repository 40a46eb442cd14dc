package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Runs the benchmark that the first argument names, and by default the comparison with the peers. */
public final class Main {
    private interface Body {
        void run(Path scratch, String[] arguments) throws Exception;
    }

    private record Entry(String name, String help, Body body) {}

    private static final List<Entry> ALL = List.of(
            new Entry(
                    "compare",
                    "loads and saves beside the peers (the default); arguments are worlds, rows, rounds, far and polar",
                    Comparison::run),
            new Entry(
                    "latency",
                    "a one-block save, and the hold of a region semaphore; the argument is seconds to warm up (60)",
                    LatencyBenchmark::run),
            new Entry(
                    "start",
                    "`chunkyard list` and a server's start; the argument is another release's folder",
                    StartBenchmark::starts),
            new Entry(
                    "first-load",
                    "a new shard and a new server beside AnvilLoader; arguments name worlds",
                    StartBenchmark::firstLoad),
            new Entry("fairness", "one shard's loads while another saves 10,000 chunks", FairnessBenchmark::run),
            new Entry("feed", "from a block set on one shard to a viewer on another", FeedBenchmark::run),
            new Entry("tick", "what a live instance takes of a tick, idle and during a paste", TickBenchmark::run),
            new Entry(
                    "failover",
                    "a cluster's killed leader and rolling restart, beside etcd's; the argument is kills (7)",
                    ClusterBenchmark::failover),
            new Entry(
                    "cluster", "three nodes' speed beside one's; the argument is rounds (9)", ClusterBenchmark::speed),
            new Entry(
                    "rejoin",
                    "saves while a wiped node catches up; the argument is regions (98)",
                    ClusterBenchmark::rejoin),
            new Entry(
                    "spread",
                    "islands on five nodes, and three nodes' cost beside six's; arguments are islands (2000) and saves a second (80)",
                    SpreadBenchmark::run),
            new Entry(
                    "names",
                    "a million worlds beside a thousand; the argument is thousands (1000)",
                    NamesBenchmark::run),
            new Entry(
                    "undo",
                    "undoing a paste, and the bytes of history; the argument is blocks",
                    HistoryBenchmark::undo),
            new Entry(
                    "history",
                    "queries of a history, and of one ten times as long; the argument is changes",
                    HistoryBenchmark::queries),
            new Entry(
                    "recording",
                    "saves with history and without; the argument is seconds (60)",
                    HistoryBenchmark::recording),
            new Entry("duty", "how closely background work keeps to its duty cycle", (_, _) -> DutyBenchmark.run()),
            new Entry("scale", "the cost of a chunk in a large world against a small one", SoakBenchmark::scale),
            new Entry("soak", "64 shards on 100,352 chunks; the argument is minutes (10)", SoakBenchmark::soak),
            new Entry("islands", "what 10,000 small worlds leave behind", IslandsBenchmark::run),
            new Entry(
                    "backup",
                    "a backup and a restore beside restic's; arguments are regions (98) and a duty cycle",
                    BackupBenchmark::besideRestic),
            new Entry(
                    "backup-islands",
                    "the first backup of islands; the argument is how many (1000)",
                    BackupBenchmark::islands),
            new Entry(
                    "backup-latency",
                    "a one-block save with and without backup; the argument is seconds (40)",
                    BackupBenchmark::latency),
            new Entry("stages", "each step of a load and a save; arguments go to JMH", (_, args) -> Stages.run(args)),
            new Entry(
                    "light",
                    "the light engine beside Minestom's; arguments name worlds",
                    (_, args) -> LightBenchmark.main(args)),
            new Entry(
                    "arena",
                    "an arena's light beside LightingChunk's; the argument is rounds (3)",
                    ArenaLightBenchmark::run),
            new Entry("relight", "how the relight job scales, in a heap of 512 MiB", (_, _) -> relight()),
            new Entry(
                    "snapshot",
                    "what a snapshot costs in disk and in save times",
                    (_, args) -> SnapshotBenchmark.main(args)));

    private static volatile int status = 1;

    private Main() {}

    /** Exits by itself, since Minestom's threads would keep the process alive. */
    public static void main(String[] args) throws IOException {
        List<String> words = args.length == 0 ? List.of("compare") : List.of(args);
        Optional<Entry> chosen = ALL.stream()
                .filter(entry -> entry.name().equals(words.getFirst()))
                .findFirst();
        if (chosen.isEmpty()) {
            System.err.println("Usage: ./dev bench [NAME [ARGUMENTS]]");
            ALL.forEach(entry -> System.err.printf("  %-15s %s%n", entry.name(), entry.help()));
            System.exit(Set.of("help", "-h", "--help").contains(words.getFirst()) ? 0 : 2);
        }
        Path scratch = Files.createTempDirectory("chunkyard-bench");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(scratch)));
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            requireNonNull(thread.getThreadGroup()).uncaughtException(thread, failure);
            System.exit(1);
        });
        try {
            chosen.get().body().run(scratch, words.stream().skip(1).toArray(String[]::new));
        } catch (Exception e) {
            throw new IllegalStateException("The benchmark failed", e);
        }
        status = 0;
        System.exit(status);
    }

    private static void relight() throws IOException, InterruptedException {
        if (Child.command(List.of("-Xmx512m"), RelightBenchmark.class, List.of())
                        .inheritIO()
                        .start()
                        .waitFor()
                != 0) throw new IOException("its process ended with an error");
    }

    /** Halts, since a client that is still open would wait for its server to come back. */
    private static void cleanUp(Path scratch) {
        ProcessHandle.current().children().forEach(child -> {
            child.destroyForcibly();
            child.onExit().join();
        });
        try {
            MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (IOException e) {
            System.err.println("Could not remove " + scratch + ": " + e);
        }
        Runtime.getRuntime().halt(status);
    }
}
