package dev.chunkyard.bench;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.testkit.ClusterProcesses;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;

/** What a cluster costs: a failover, its speed beside a single server's, and a wiped node's return. */
final class ClusterBenchmark {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final String ENTRIES = "chunkyard_cluster_entry_seconds_";

    private ClusterBenchmark() {}

    static void failover(Path scratch, String[] args) throws IOException {
        int kills = args.length > 0 ? Integer.parseInt(args[0]) : 7;
        Game.start();
        System.out.println("The longest wait of a write, in milliseconds");
        try (ClusterProcesses cluster = cluster(scratch, ClusterProcesses.COPIES)) {
            Terrain.write(cluster.data(0).resolve("worlds/world"), 2, Terrain::flat);
            cluster.startAll();
            try (Chunkyard yard = Chunkyard.connect(cluster.addresses());
                    Probe probe = new Probe(oneBlockSave(yard))) {
                disturb("Chunkyard", restartable(cluster), probe, kills);
            }
        }
        if (!Etcd.isInstalled()) {
            System.out.println("etcd is not installed: Debian has it as etcd-server");
            return;
        }
        try (Etcd etcd = new Etcd(scratch.resolve("etcd"));
                Probe probe = new Probe(etcd::put)) {
            disturb("etcd", etcd, probe, kills);
        }
    }

    static void speed(Path scratch, String[] args) throws IOException {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 9;
        Game.start();
        Landscape landscape = Landscape.find(scratch);
        List<ChunkPos> chunks = List.copyOf(landscape.chunks().keySet());
        try (Server single = Server.serving(landscape, scratch);
                ClusterProcesses cluster = cluster(scratch, ClusterProcesses.COPIES)) {
            landscape.copyTo(cluster.data(0).resolve("worlds/world"));
            cluster.startAll();
            try (Chunkyard one = Chunkyard.connect(single.address());
                    Chunkyard three = Chunkyard.connect(cluster.addresses())) {
                List<Times> times = List.of(new Times(), new Times());
                // The first half as many again warm up.
                for (int round = -rounds / 2 - 1; round < rounds; round++) {
                    for (int i = 0; i < 2; i++)
                        round(i == 0 ? one : three, chunks, "copy" + round, round < 0 ? new Times() : times.get(i));
                }
                System.out.printf(
                        "%s, %,d chunks. A cluster's speed as a share of a single server's%n",
                        landscape.name(), chunks.size());
                System.out.println("  load       "
                        + times.get(0).load().over(times.get(1).load()).spread());
                System.out.println("  mass save  "
                        + times.get(0).save().over(times.get(1).save()).spread());
                latency(cluster, one, three, rounds);
            }
        }
    }

    static void rejoin(Path scratch, String[] args) throws IOException {
        int regions = args.length > 0 ? Integer.parseInt(args[0]) : 98;
        Game.start();
        try (ClusterProcesses cluster = cluster(scratch, ClusterProcesses.COPIES)) {
            Landscape.find(scratch).tile(cluster.data(0).resolve("worlds/world"), regions, 1);
            cluster.startAll();
            try (Chunkyard yard = Chunkyard.connect(cluster.addresses());
                    Probe probe = new Probe(oneBlockSave(yard))) {
                probe.take(Math.min(2500, regions * 200));
                Samples idle = probe.take(Math.min(1500, regions * 200));
                int wiped = (cluster.awaitWhole() + 1) % ClusterProcesses.COPIES;
                cluster.wipe(wiped);
                long start = System.nanoTime();
                probe.take(0);
                cluster.start(wiped);
                cluster.awaitWhole();
                Samples during = probe.take(0);
                System.out.printf(
                        "A wiped node fetched %,d chunks (%,.0f MiB) and rejoined in %.1f s. A one-block save, in milliseconds%n",
                        regions * RegionPos.SLOTS,
                        Metrics.parse(cluster.metrics(wiped)).sum("chunkyard_cluster_copied_bytes") / (1 << 20),
                        (System.nanoTime() - start) / 1e9);
                System.out.println("  idle       " + idle.percentiles());
                System.out.println("  meanwhile  " + during.percentiles());
                System.out.printf("The p99 is %.1f times the idle one%n", during.quantile(0.99) / idle.quantile(0.99));
            }
        }
    }

    private record Times(Samples load, Samples save) {
        Times() {
            this(new Samples(), new Samples());
        }
    }

    private static void round(Chunkyard yard, List<ChunkPos> chunks, String copy, Times times) {
        InstanceContainer loaded = Game.instance(yard.world("world").loader());
        times.load().time(() -> Game.load(loaded, chunks));
        ChunkLoader target = yard.createWorld(copy).loader();
        InstanceContainer fresh = Game.instance(target);
        List<Chunk> copies = loaded.getChunks().stream()
                .map(chunk -> chunk.copy(fresh, chunk.getChunkX(), chunk.getChunkZ()))
                .toList();
        times.save().time(() -> target.saveChunks(copies));
        // The load waits for the light, which would otherwise fall into the other side's turn.
        Game.drop(Game.load(Game.instance(yard.world(copy).loader()), chunks));
        Game.drop(loaded);
        Game.drop(fresh);
        yard.deleteWorld(copy);
        LockSupport.parkNanos(500_000_000);
    }

    /** An entry's time is the leader's own, so the save's is too. The shard's adds the call. */
    private static void latency(ClusterProcesses cluster, Chunkyard one, Chunkyard three, int rounds)
            throws IOException {
        Runnable onSingle = oneBlockSave(one), onCluster = oneBlockSave(three);
        for (int i = 0; i < 500 * rounds; i++) List.of(onSingle, onCluster).forEach(Runnable::run);
        int leader = cluster.awaitWhole();
        Metrics before = Metrics.parse(cluster.metrics(leader));
        Samples single = new Samples(), replicated = new Samples();
        for (int i = 0; i < 10 * rounds; i++) {
            // After this rest the lease has run out, so a read needs an empty entry, and the nodes are asleep.
            LockSupport.parkNanos(250_000_000);
            var _ = three.worlds("").count();
            LockSupport.parkNanos(250_000_000);
            replicated.time(onCluster);
            LockSupport.parkNanos(20_000_000);
            single.time(onSingle);
        }
        Metrics metrics = Metrics.parse(cluster.metrics(leader)).since(before);
        double entry =
                1e6 * metrics.sum(ENTRIES + "sum{kind=\"empty\"") / metrics.sum(ENTRIES + "count{kind=\"empty\"");
        double handler = 1e6 * metrics.sum("chunkyard_save_seconds_sum") / metrics.sum("chunkyard_save_seconds_count");
        System.out.println("A one-block save after a rest, in microseconds");
        System.out.println("  single server  " + single.percentiles());
        System.out.println("  cluster        " + replicated.percentiles());
        System.out.printf(
                "An empty entry takes %.0f on average. A save takes %.2f times that on the leader, and %.2f times on the shard%n",
                entry, handler / entry, replicated.mean() / entry);
    }

    private static void disturb(String name, Restartable nodes, Probe probe, int kills) throws IOException {
        Samples killed = new Samples(), rolled = new Samples();
        probe.take(100 * kills);
        for (int i = 0; i < kills; i++) {
            int leader = nodes.awaitWhole();
            probe.take(50);
            nodes.end(leader, false);
            killed.add(probe.take(5).quantile(1));
            nodes.start(leader);
        }
        int first = nodes.awaitWhole();
        for (int i = 0; i < ClusterProcesses.COPIES; i++) {
            probe.take(50);
            nodes.end((first + i) % ClusterProcesses.COPIES, true);
            nodes.start((first + i) % ClusterProcesses.COPIES);
            nodes.awaitWhole();
            rolled.add(probe.take(5).quantile(1));
        }
        System.out.printf(
                "  %-10s leader killed %s; rolling restart %s%n",
                name, killed.spread(), Samples.round(rolled.quantile(1)));
    }

    private static Runnable oneBlockSave(Chunkyard yard) {
        InstanceContainer instance = Game.instance(yard.world("world").loader());
        Chunk chunk = instance.loadChunk(ORIGIN.x(), ORIGIN.z()).join();
        return () -> {
            Game.toggleLamp(instance, ORIGIN);
            instance.getChunkLoader().saveChunk(chunk);
        };
    }

    static ClusterProcesses cluster(Path scratch, int nodes, String... javaOptions) throws IOException {
        return new ClusterProcesses(
                scratch.resolve("cluster"),
                nodes,
                Stream.concat(
                                Stream.of(
                                        Child.launcherOptions("jvm.options"),
                                        Child.launcherOptions("serve.options"),
                                        "-Xmx2g"),
                                Stream.of(javaOptions))
                        .toList());
    }

    private static Restartable restartable(ClusterProcesses cluster) {
        return new Restartable() {
            @Override
            public void start(int node) throws IOException {
                cluster.start(node);
            }

            @Override
            public void end(int node, boolean planned) throws IOException {
                if (planned) cluster.stop(node);
                else cluster.kill(node);
            }

            @Override
            public int awaitWhole() throws IOException {
                return cluster.awaitWhole();
            }
        };
    }
}
