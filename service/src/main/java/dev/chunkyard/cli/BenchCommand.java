package dev.chunkyard.cli;

import dev.chunkyard.v1.CreateWorldRequest;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "bench",
        description = "Load a server as hard as it will go, on a scratch world that is removed afterwards.")
final class BenchCommand extends RemoteCommand implements Runnable {
    private static final int MOST_SHARDS = 256, MOST_CHUNKS = 1_000_000, MOST_SECONDS = 3600;
    private static final long REMOVAL_SECONDS = 60;

    record Result(int shards, int chunks, List<Phase> phases) {}

    /** The times are those of one call. */
    record Phase(
            String name,
            long calls,
            long chunksPerSecond,
            double medianMillis,
            double p99Millis,
            double slowestMillis) {}

    /** One call, which returns how many chunks it moved, or 0 to say that its shard is done. */
    private interface Call {
        int make(BenchShard shard);
    }

    @Option(
            names = "--shards",
            paramLabel = "N",
            description = "Connections, each with one call at a time (default: 4).")
    private int shards = 4;

    @Option(
            names = "--chunks",
            paramLabel = "N",
            description = "The scratch world's size, at 8 KiB a chunk (default: 4096).")
    private int chunks = 4096;

    @Option(names = "--seconds", paramLabel = "N", description = "How long each timed phase runs (default: 5).")
    private int seconds = 5;

    private final WorldName world = Connection.world("bench-" + UUID.randomUUID());
    private final List<BenchShard> running = new CopyOnWriteArrayList<>();
    private volatile boolean failed;
    private boolean removed;

    @Override
    public void run() {
        checkRange("--shards", shards, 1, MOST_SHARDS);
        checkRange("--chunks", chunks, shards, MOST_CHUNKS);
        checkRange("--seconds", seconds, 1, MOST_SECONDS);
        checkScope();
        var _ = worlds().createWorld(
                        CreateWorldRequest.newBuilder().setName(world.getName()).build());
        Thread onSignal = new Thread(this::remove, "chunkyard-bench-cleanup");
        Runtime.getRuntime().addShutdownHook(onSignal);
        try {
            for (int i = 0; i < shards; i++)
                running.add(new BenchShard(connection.open("bench " + i), world, i, shards, chunks));
            print(List.of(
                    measure("save new chunks", BenchShard::saveNew, Duration.ofDays(1)),
                    measure("load one chunk", shard -> shard.load(1), Duration.ofSeconds(seconds)),
                    measure("load 64 chunks", shard -> shard.load(64), Duration.ofSeconds(seconds)),
                    measure("save one block", BenchShard::saveBlock, Duration.ofSeconds(seconds))));
        } finally {
            remove();
        }
    }

    /** Making the world takes only the write scope, and removing it admin. The server checks that before it looks. */
    private void checkScope() {
        try {
            var _ = worlds().flush(world);
        } catch (StatusRuntimeException e) {
            if (e.getStatus().getCode() != Status.Code.NOT_FOUND) throw e;
        }
    }

    /** A phase's rate counts the light and the checkpoint that it leaves to be done. */
    private Phase measure(String name, Call call, Duration limit) {
        Timer calls = Timer.builder("calls")
                .publishPercentiles(0.5, 0.99)
                .percentilePrecision(2)
                .distributionStatisticExpiry(limit.plusDays(1))
                .distributionStatisticBufferLength(1)
                .register(new SimpleMeterRegistry());
        LongAdder moved = new LongAdder();
        long start = System.nanoTime();
        CompletableFuture.allOf(running.stream()
                        .map(shard -> CompletableFuture.runAsync(
                                        () -> repeat(() -> call.make(shard), start + limit.toNanos(), calls, moved),
                                        Thread::startVirtualThread)
                                .whenComplete((_, failure) -> {
                                    if (failure != null) failed = true;
                                }))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
        var _ = worlds().flush(world);
        var times = calls.takeSnapshot();
        return new Phase(
                name,
                times.count(),
                Math.round(moved.sum() * 1e9 / (System.nanoTime() - start)),
                millis(Math.min(times.percentileValues()[0].value(), times.max())),
                millis(Math.min(times.percentileValues()[1].value(), times.max())),
                millis(times.max()));
    }

    private void repeat(IntSupplier call, long deadline, Timer calls, LongAdder moved) {
        for (long start; !failed && (start = System.nanoTime()) - deadline < 0; ) {
            int count = call.getAsInt();
            if (count == 0) return;
            calls.record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
            moved.add(count);
        }
    }

    private void print(List<Phase> phases) {
        output.print(
                new Result(shards, chunks, phases),
                out -> Output.table(
                        out,
                        List.of("PHASE", "CALLS", "CHUNKS/S", "MEDIAN MS", "P99 MS", "SLOWEST MS"),
                        phases,
                        phase -> List.of(
                                phase.name(),
                                phase.calls(),
                                phase.chunksPerSecond(),
                                phase.medianMillis(),
                                phase.p99Millis(),
                                phase.slowestMillis())));
    }

    /** Never throws, so that it hides no earlier failure. */
    private synchronized void remove() {
        if (removed) return;
        removed = true;
        running.forEach(BenchShard::close);
        try {
            var _ = worlds().withDeadlineAfter(REMOVAL_SECONDS, TimeUnit.SECONDS)
                    .deleteWorld(world);
        } catch (StatusRuntimeException e) {
            output.err()
                    .printf(
                            "The scratch world is left (%s). Remove it with `chunkyard delete %s`.%n",
                            Failure.of(e).getMessage(), world.getName());
        }
    }

    private WorldServiceGrpc.WorldServiceBlockingStub worlds() {
        return WorldServiceGrpc.newBlockingStub(connection.channel());
    }

    private static double millis(double nanos) {
        return Math.round(nanos / 1e4) / 100.0;
    }

    private static void checkRange(String flag, int value, int least, int most) {
        if (value < least || value > most)
            throw new Failure(Exit.USAGE, flag + " takes " + least + " to " + most + ", not " + value);
    }
}
