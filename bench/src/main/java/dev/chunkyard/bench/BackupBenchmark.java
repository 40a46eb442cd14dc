package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;

/** What a backup costs, to an S3 server on loopback. A base is timed from the server's readiness, at its usual pace. */
final class BackupBenchmark {
    private record Cost(double seconds, long bytes) {
        @Override
        public String toString() {
            return "%8.2f s %10.2f MiB".formatted(seconds, bytes / 1048576.0);
        }
    }

    private BackupBenchmark() {}

    /** The arguments are the number of regions, each of 1,024 chunks, and the duty cycle of the bases. */
    static void besideRestic(Path scratch, String[] args) throws Exception {
        int regions = args.length > 0 ? Integer.parseInt(args[0]) : 98;
        String[] pace = args.length > 1 ? new String[] {"--duty-cycle=" + args[1]} : new String[0];
        Game.start();
        Path data = scratch.resolve("data");
        Landscape.find(scratch).tile(data.resolve("worlds/world"), regions, 1);
        // A folder's first save brings on a base, which must not fall among those that are measured.
        try (Server server = new Server(data)) {
            change(server, List.of(new ChunkPos(0, 0)), Block.END_STONE);
        }
        try (Bucket bucket = new Bucket(scratch)) {
            restic(bucket, scratch, "init");
            System.out.printf("%,d chunks%n", regions * 1024);
            print("first backup", base(bucket, data, pace), restic(bucket, scratch, "backup", data.resolve("worlds")));

            long before = bucket.bytes();
            List<ChunkPos> changed = new Random(1)
                    .ints(0, regions * 1024)
                    .distinct()
                    .limit(regions * 1024 / 100)
                    .mapToObj(number -> new ChunkPos(number / 32, number % 32))
                    .toList();
            try (Server server = backedUp(bucket, data)) {
                awaitBase(server);
                change(server, changed, Block.OBSIDIAN);
            }
            // The bytes are those of the log and of the base after it; the time is the base's.
            Cost withLog = new Cost(base(bucket, data, pace).seconds(), bucket.bytes() - before);
            print("1% changed", withLog, restic(bucket, scratch, "backup", data.resolve("worlds")));

            List<String> restore = new ArrayList<>(
                    List.of("restore", "--data", scratch.resolve("ours").toString()));
            restore.addAll(bucket.flags("--from"));
            print(
                    "full restore",
                    run(bucket, Launcher.OURS.command(List.of(Bucket.JAVA_OPTIONS), restore)),
                    restic(bucket, scratch, "restore", "latest", "--target", scratch.resolve("theirs")));
            System.out.printf(
                    "Syncing what restic restored, as Chunkyard does, takes %.2f s more%n",
                    run(
                                    bucket,
                                    new ProcessBuilder(
                                            "sync",
                                            "-f",
                                            scratch.resolve("theirs").toString()))
                            .seconds());
        }
    }

    /** The argument is the number of islands, each of which has an edit of its own. */
    static void islands(Path scratch, String[] args) throws Exception {
        int islands = args.length > 0 ? Integer.parseInt(args[0]) : 1000;
        Game.start();
        Path data = scratch.resolve("data");
        Landscape landscape = Landscape.find(scratch);
        ChunkPos home = middle(landscape);
        landscape.copyTo(data.resolve("worlds/template"));
        try (Server server = new Server(data);
                Chunkyard yard = Chunkyard.connect(server.address())) {
            AtomicInteger next = new AtomicInteger();
            Game.inParallel(8, _ -> {
                for (int number; (number = next.getAndIncrement()) < islands; ) {
                    InstanceContainer island = Game.load(
                            Game.instance(yard.createWorld("island-" + number, "template")
                                    .loader()),
                            List.of(home));
                    Game.toggleLamp(island, home);
                    island.saveChunksToStorage().join();
                    Game.drop(island);
                }
            });
        }
        try (Bucket bucket = new Bucket(scratch)) {
            System.out.printf("The first backup of %,d islands: %s%n", islands, base(bucket, data));
        }
    }

    /** Two servers take turns, so that both meet the same machine. The argument is seconds of measuring. */
    static void latency(Path scratch, String[] args) throws Exception {
        Duration time = Duration.ofSeconds(args.length > 0 ? Integer.parseInt(args[0]) : 40);
        Game.start();
        Landscape landscape = Landscape.find(scratch);
        ChunkPos pos = middle(landscape);
        landscape.copyTo(scratch.resolve("on/worlds/world"));
        try (Bucket bucket = new Bucket(scratch);
                Server on = backedUp(bucket, scratch.resolve("on"));
                Server off = Server.serving(landscape, scratch);
                Chunkyard onYard = Chunkyard.connect(on.address());
                Chunkyard offYard = Chunkyard.connect(off.address())) {
            InstanceContainer with =
                    Game.load(Game.instance(onYard.world("world").loader()), List.of(pos));
            InstanceContainer without =
                    Game.load(Game.instance(offYard.world("world").loader()), List.of(pos));
            awaitBase(on);
            Samples withTimes = new Samples(), withoutTimes = new Samples();
            Game.repeatFor(time.multipliedBy(3).dividedBy(2), () -> {
                save(with, pos, new Samples());
                save(without, pos, new Samples());
            });
            Game.repeatFor(time, () -> {
                save(with, pos, withTimes);
                save(without, pos, withoutTimes);
            });
            System.out.printf(
                    "A one-block save, in microseconds%n  with backup  %s%n  without      %s%n",
                    withTimes.percentiles(), withoutTimes.percentiles());
            System.out.printf("The medians are as %.3f to 1%n", withTimes.median() / withoutTimes.median());
            Thread.sleep(Duration.ofSeconds(12));
            Metrics before = on.metrics();
            Thread.sleep(time.dividedBy(2));
            System.out.printf(
                    "Requests to the store in %d idle seconds: %.0f%n",
                    time.toSeconds() / 2, on.metrics().since(before).sum("chunkyard_backup_requests_total"));
        }
    }

    private static ChunkPos middle(Landscape landscape) {
        return List.copyOf(landscape.chunks().keySet()).get(landscape.chunks().size() / 2);
    }

    /** Replaces a block of each chunk's floor, where no light changes, so that the neighbours stay as they are. */
    private static void change(Server server, List<ChunkPos> chunks, Block block) {
        try (Chunkyard yard = Chunkyard.connect(server.address())) {
            InstanceContainer instance =
                    Game.load(Game.instance(yard.world("world").loader()), chunks);
            chunks.forEach(pos -> instance.setBlock(pos.x() * 16 + 8, -64, pos.z() * 16 + 8, block));
            instance.saveChunksToStorage().join();
            Game.drop(instance);
        }
    }

    private static void save(InstanceContainer instance, ChunkPos pos, Samples times) {
        for (int i = 0; i < 100; i++) {
            Game.toggleLamp(instance, pos);
            times.time(() -> instance.getChunkLoader().saveChunk(requireNonNull(instance.getChunk(pos.x(), pos.z()))));
        }
    }

    private static Server backedUp(Bucket bucket, Path data) throws IOException {
        return new Server(data, bucket.flags("--backup-to"), Bucket.JAVA_OPTIONS);
    }

    /** Each start takes one. Its end is read from the log, since asking for metrics would slow it. */
    private static Cost base(Bucket bucket, Path data, String... flags) throws IOException, InterruptedException {
        long before = bucket.bytes();
        double seconds;
        List<String> serve = new ArrayList<>(List.of("serve", "--data", data.toString(), "--port=0", "--http-port=0"));
        serve.addAll(bucket.flags("--backup-to"));
        serve.addAll(List.of(flags));
        try (Child server = new Child(
                "The server",
                Launcher.OURS.command(List.of(Bucket.JAVA_OPTIONS), serve).redirectErrorStream(true))) {
            String based = ".* Backed up a base .*";
            boolean ready =
                    !server.expect("Chunkyard is ready: .*|" + based).group().matches(based);
            long start = System.nanoTime();
            if (ready) server.expect(based);
            seconds = (System.nanoTime() - start) / 1e9;
        }
        return new Cost(seconds, bucket.bytes() - before);
    }

    private static void awaitBase(Server server) throws IOException, InterruptedException {
        for (int tries = 0; server.metrics().sum("chunkyard_backup_bases_total") == 0; tries++) {
            if (tries == 6000) throw new IOException("the server took no base");
            Thread.sleep(100);
        }
    }

    @CanIgnoreReturnValue
    private static Cost restic(Bucket bucket, Path scratch, Object... arguments)
            throws IOException, InterruptedException {
        ProcessBuilder restic = new ProcessBuilder(
                "restic",
                "--quiet",
                "--repo",
                "s3:" + bucket.endpoint() + "/bench/restic",
                "--cache-dir",
                scratch.resolve("cache").toString());
        for (Object argument : arguments) restic.command().add(argument.toString());
        restic.environment().putAll(Bucket.ENVIRONMENT);
        restic.environment().put("RESTIC_PASSWORD", "bench");
        return run(bucket, restic);
    }

    private static Cost run(Bucket bucket, ProcessBuilder command) throws IOException, InterruptedException {
        long before = bucket.bytes();
        long start = System.nanoTime();
        Process process = command.redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (process.waitFor() != 0) throw new IOException(command.command().getFirst() + " ended with an error");
        return new Cost((System.nanoTime() - start) / 1e9, bucket.bytes() - before);
    }

    private static void print(String what, Cost ours, Cost restic) {
        System.out.printf("%-13s Chunkyard %s    restic %s%n", what, ours, restic);
    }
}
