package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.format.ChunkPos;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.anvil.AnvilLoader;

/** A one-block save beside the least that it could cost, and the hold of a region semaphore beside a local save. */
final class LatencyBenchmark {
    private static final int CALLS = 100, LOCAL_SAVES = 5;

    /** Past the first checkpoint, which deoptimises code that saves share. Half of it is from one checkpoint to the next. */
    private static final int WARM_UP_SECONDS = 60;

    private static final String HOLDS = "chunkyard_region_lock_hold_seconds_bucket";

    private record Times(Samples save, Samples call, Samples append, Samples overwrite, Samples localSave) {
        Times() {
            this(new Samples(), new Samples(), new Samples(), new Samples(), new Samples());
        }
    }

    private final Server server;
    private final InstanceContainer instance;
    private final List<ChunkPos> chunks;
    private final FileChannel file;
    private final ChunkLoader local;
    private final Random random = new Random(1);
    private long blocksWritten;

    private LatencyBenchmark(
            Server server, InstanceContainer instance, List<ChunkPos> chunks, FileChannel file, ChunkLoader local) {
        this.server = server;
        this.instance = instance;
        this.chunks = chunks;
        this.file = file;
        this.local = local;
    }

    static void run(Path scratch, String[] args) throws IOException {
        Duration warmUp = Duration.ofSeconds(args.length > 0 ? Integer.parseInt(args[0]) : WARM_UP_SECONDS);
        Game.start();
        Landscape landscape = Landscape.find(scratch);
        List<ChunkPos> chunks = List.copyOf(landscape.chunks().keySet());
        try (Server server = Server.serving(landscape, scratch);
                Chunkyard yard = Chunkyard.connect(server.address());
                FileChannel file = FileChannel.open(
                        scratch.resolve("synced"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            var benchmark = new LatencyBenchmark(
                    server,
                    Game.load(Game.instance(yard.world("world").loader()), chunks),
                    chunks,
                    file,
                    new AnvilLoader(scratch.resolve("anvil"), Contender.OVERWORLD));
            Game.repeatFor(warmUp, () -> benchmark.round(new Times()));
            Metrics before = server.metrics();
            Times times = new Times();
            Game.repeatFor(warmUp.dividedBy(2), () -> benchmark.round(times));
            Game.load(Game.instance(yard.world("world").loader()), chunks);
            server.flush("world");
            print(landscape, times, server.metrics().since(before));
        }
    }

    private static void print(Landscape landscape, Times times, Metrics metrics) {
        System.out.printf("%s. Microseconds%n", landscape.name());
        System.out.println("  one-block save            " + times.save().percentiles());
        System.out.println("  empty call                " + times.call().percentiles());
        System.out.println("  append 4 KiB and sync     " + times.append().percentiles());
        System.out.println("  overwrite 4 KiB and sync  " + times.overwrite().percentiles());
        System.out.println("  AnvilLoader, one chunk    " + times.localSave().percentiles());
        System.out.printf(
                "A save takes %.2f times an empty call and a synced append, and %.2f times with an overwrite%n",
                times.save().median() / (times.call().median() + times.append().median()),
                times.save().median()
                        / (times.call().median() + times.overwrite().median()));
        System.out.printf(
                "On average it takes %.0f: %.0f in the server's handler, and %.0f of that for the journal%n",
                times.save().mean(),
                meanMicros(metrics, "chunkyard_save_seconds"),
                meanMicros(metrics, "chunkyard_journal_sync_seconds"));
        double hold = metrics.quantileBound(HOLDS, 0.99) * 1e6;
        System.out.printf(
                "The p99 hold of a region semaphore is at most %.0f, or %.1f%% of AnvilLoader's save%n",
                hold, 100 * hold / times.localSave().median());
    }

    private static double meanMicros(Metrics metrics, String timer) {
        return 1e6 * metrics.sum(timer + "_sum") / metrics.sum(timer + "_count");
    }

    private void round(Times times) {
        for (int i = 0; i < CALLS; i++) {
            Chunk chunk = anyChunk();
            Game.toggleLamp(instance, new ChunkPos(chunk.getChunkX(), chunk.getChunkZ()));
            times.save().time(() -> instance.getChunkLoader().saveChunk(chunk));
        }
        var health = HealthGrpc.newBlockingStub(server.channel());
        for (int i = 0; i < CALLS; i++) {
            times.call().time(() -> {
                var _ = health.check(HealthCheckRequest.getDefaultInstance());
            });
        }
        for (int i = 0; i < LOCAL_SAVES; i++) times.localSave().time(() -> local.saveChunk(anyChunk()));
        long start = blocksWritten;
        blocksWritten += CALLS;
        for (Samples samples : List.of(times.append(), times.overwrite()))
            LongStream.range(start, blocksWritten).forEach(block -> samples.time(() -> sync(block)));
    }

    private Chunk anyChunk() {
        ChunkPos pos = chunks.get(random.nextInt(chunks.size()));
        return requireNonNull(instance.getChunk(pos.x(), pos.z()));
    }

    private void sync(long block) {
        try {
            file.write(ByteBuffer.allocate(4096), block * 4096);
            file.force(false);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
