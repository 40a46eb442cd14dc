package dev.chunkyard.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.NbtWriter;
import dev.chunkyard.format.Payload;
import dev.chunkyard.testkit.ServerProcess;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.v1.BatchLoadRequest;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ChunkCoordinates;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.SaveResponse;
import dev.chunkyard.v1.SavedChunk;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.TestStore;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;
import net.kyori.adventure.nbt.LongBinaryTag;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One shard sends bad input to a real server with a 512 MiB heap, while another saves and loads without a failure. */
class LimitsTest {
    private static final Path LAUNCHER = Path.of("src/dist/libexec");
    private static final int ABSENT_X = 5000;

    @TempDir
    static Path folder;

    private static ServerProcess server;

    private final RawShard bad = new RawShard(server.port());
    private final RawShard good = new RawShard(server.port());
    private final AtomicBoolean ending = new AtomicBoolean();
    private final AtomicLong slowestNanos = new AtomicLong();
    private final Semaphore rounds = new Semaphore(0);
    private CompletableFuture<Void> bystander;

    @BeforeAll
    static void start() throws IOException {
        Terrain.write(folder.resolve("data/worlds/w"), 2, Terrain::hills);
        server = new ServerProcess(
                folder.resolve("data"),
                0,
                folder.resolve("log"),
                List.of("@" + LAUNCHER.resolve("jvm.options"), "@" + LAUNCHER.resolve("serve.options"), "-Xmx512m"));
    }

    @AfterAll
    static void stopsCleanlyOnSigterm() throws IOException {
        try (ServerProcess stopping = server) {
            assertThat(stopping.stop()).as(stopping.log()).isZero();
            assertThat(stopping.log()).doesNotContain("OutOf", "ERROR");
        }
    }

    @BeforeEach
    void startBystander() {
        work();
        slowestNanos.set(0);
        bystander = CompletableFuture.runAsync(
                () -> {
                    while (!ending.get()) work();
                },
                Thread::startVirtualThread);
    }

    @AfterEach
    void theBystanderNeverFailed() throws IOException {
        ending.set(true);
        try (bad;
                good) {
            assertThat(server.isAlive()).as(server.log()).isTrue();
            bystander.join();
            work();
            System.out.printf("  the other shard's slowest save and load: %d ms%n", slowestNanos.get() / 1_000_000);
        }
    }

    @Test
    void aCompressionBomb() {
        Payload bomb = Payload.compress(Compression.ZLIB, new byte[100 << 20]);
        assertFails("a bomb", RawShard.origin(ABSENT_X, bomb), "inflates past the limit");
        assertRefused(
                "a batch of bombs",
                Status.Code.OUT_OF_RANGE,
                () -> bad.save(IntStream.range(0, 300)
                        .mapToObj(i -> RawShard.origin(ABSENT_X + i, bomb))
                        .toList()));
    }

    @Test
    void nbtThatIsTenThousandDeep() {
        NbtWriter edit = tagEdit().u8(9);
        for (int depth = 0; depth < 10_000; depth++) edit.u8(9).i32(1);
        assertFails("deep NBT", RawShard.edit(1, edit.u8(0).i32(0).toArray()), "nests deeper");
    }

    @Test
    void lyingLengths() {
        for (int type : List.of(7, 11, 12))
            assertFails(
                    "a lying length",
                    RawShard.edit(1, tagEdit().u8(type).i32(Integer.MAX_VALUE).toArray()),
                    "runs past the end");
        assertFails(
                "a lying count",
                RawShard.edit(1, new NbtWriter(8).u8(1).i32(Integer.MAX_VALUE).toArray()),
                "runs past the end");
    }

    @Test
    void aPaletteIndexOutOfRange() {
        NbtWriter edit = new NbtWriter(64)
                .u8(1)
                .i32(1)
                .u8(0)
                .i32(0)
                .i32(1)
                .i64((1L << 32) | 99)
                .i32(0)
                .i32(0)
                .i32(0)
                .i32(0);
        assertFails("a bad index in an edit", RawShard.edit(1, edit.toArray()), "outside a palette");
        ChunkData chunk = Terrain.hills(new ChunkPos(ABSENT_X, 0));
        chunk.section(0).blocks().words()[0] = -1;
        assertFails(
                "a bad index in a chunk",
                RawShard.origin(ABSENT_X, ChunkEncoder.encodeBare(chunk)),
                "outside a palette");
    }

    @Test
    void requestsThatAreTooLargeOrLeadOutside() {
        assertRefused(
                "a huge message",
                Status.Code.RESOURCE_EXHAUSTED,
                () -> bad.save(List.of(RawShard.edit(1, new byte[Limits.MESSAGE_BYTES]))));
        assertRefused(
                "a huge batch",
                Status.Code.OUT_OF_RANGE,
                () -> bad.save(Collections.nCopies(20_000_000, ChunkChange.getDefaultInstance())));
        assertRefused(
                "a far chunk",
                Status.Code.INVALID_ARGUMENT,
                () -> bad.save(List.of(RawShard.edit(Integer.MIN_VALUE, new byte[0]))));
        for (DimensionName name : List.of(
                DimensionName.newBuilder()
                        .setWorld(WorldName.newBuilder().setName("../journal"))
                        .build(),
                RawShard.WORLD.toBuilder().setDimension("minecraft:../../..").build())) {
            assertRefused(
                    "a path",
                    Status.Code.INVALID_ARGUMENT,
                    () -> bad.calls()
                            .load(LoadRequest.newBuilder().setDimension(name).build()));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 200_000, 25_000_000})
    void aFloodOfSavesOfThisManyBytes(int bytes) {
        byte[] noise = new byte[bytes];
        new Random(bytes).nextBytes(noise);
        ChunkChange change = RawShard.edit(
                2,
                EditCodec.encode(ChunkEdit.builder()
                        .tag("flood" + bytes, null, Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(noise)))
                        .build()));
        long start = System.nanoTime();
        var stub = ChunkServiceGrpc.newFutureStub(bad.channel);
        List<Future<SaveResponse>> calls = new ArrayList<>();
        for (int i = 0; i < Math.min(3000, 600_000_000 / bytes); i++)
            calls.add(stub.batchSave(bad.request(List.of(nth(change, i + 1)))));
        Map<Status.Code, Long> outcomes =
                calls.stream().collect(Collectors.groupingBy(LimitsTest::outcome, Collectors.counting()));
        System.out.printf(
                "a flood of %d bytes each: %s in %d ms%n", bytes, outcomes, (System.nanoTime() - start) / 1_000_000);
        assertThat(outcomes.keySet()).isSubsetOf(Status.Code.OK, Status.Code.RESOURCE_EXHAUSTED);
        // Whether small ones pile up is a matter of timing. Two of the largest cannot be under way together.
        if (bytes > Limits.MESSAGE_BYTES / 2) assertThat(outcomes).containsKey(Status.Code.RESOURCE_EXHAUSTED);
        await().atMost(Duration.ofMinutes(1))
                .until(() -> outcome(stub.batchSave(bad.request(List.of(nth(change, 0))))) == Status.Code.OK);
    }

    /** The largest go to a new chunk each, since the answer to a conflict would hold the value twice and be too large. */
    private static ChunkChange nth(ChunkChange change, int n) {
        if (change.getEdit().size() < Limits.MESSAGE_BYTES / 3) return change;
        Payload origin = ChunkEncoder.encodeBare(Terrain.flat(new ChunkPos(100 + 3 * n, change.getZ())));
        return change.toBuilder()
                .setX(100 + 3 * n)
                .setOrigin(ChunkBytes.newBuilder()
                        .setCompression(origin.compression().id())
                        .setData(ByteString.copyFrom(origin.bytes())))
                .build();
    }

    @Test
    void aFloodOfLoadsWhoseAnswersAreNeverRead() {
        BatchLoadRequest request = BatchLoadRequest.newBuilder()
                .setDimension(RawShard.WORLD)
                .addAllChunks(Collections.nCopies(
                        1024, ChunkCoordinates.newBuilder().setX(-1).build()))
                .build();
        CountDownLatch refusals = new CountDownLatch(1);
        for (int i = 0; i < 300; i++) {
            var call = bad.channel.newCall(ChunkServiceGrpc.getBatchLoadMethod(), CallOptions.DEFAULT);
            call.start(
                    new ClientCall.Listener<>() {
                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            if (status.getCode() == Status.Code.RESOURCE_EXHAUSTED) refusals.countDown();
                        }
                    },
                    new Metadata());
            call.sendMessage(request);
            call.halfClose();
        }
        await().atMost(Duration.ofMinutes(1)).until(() -> refusals.getCount() == 0);
        rounds.drainPermits();
        await().atMost(Duration.ofMinutes(1)).until(() -> rounds.availablePermits() > 20 || bystander.isDone());
    }

    @Test
    void aSecondServerOnTheSameFolder() {
        assertThatThrownBy(() -> new TestStore(folder.resolve("data")))
                .hasMessageContaining("Another Chunkyard server is using");
    }

    private void work() {
        long start = System.nanoTime();
        Nbt value = Nbt.of(LongBinaryTag.longBinaryTag(start));
        String key = UUID.randomUUID().toString();
        for (ChunkEdit edit : List.of(
                ChunkEdit.builder().tag(key, null, value).build(),
                ChunkEdit.builder().tag(key, value, null).build())) {
            assertThat(good.save(List.of(RawShard.edit(0, EditCodec.encode(edit))))
                            .getChunks(0)
                            .getOutcome())
                    .isEqualTo(SavedChunk.Outcome.MERGED);
        }
        assertThat(good.calls()
                        .load(LoadRequest.newBuilder()
                                .setDimension(RawShard.WORLD)
                                .build())
                        .getChunk()
                        .getOutcome())
                .isEqualTo(LoadedChunk.Outcome.FOUND);
        slowestNanos.accumulateAndGet(System.nanoTime() - start, Math::max);
        rounds.release();
        LockSupport.parkNanos(5_000_000);
    }

    /** An edit that sets one tag, up to the type of its new value. */
    private static NbtWriter tagEdit() {
        return new NbtWriter(64).u8(1).i32(0).i32(0).i32(1).utf("tag").u8(0);
    }

    private void assertFails(String what, ChunkChange change, String problem) {
        long start = System.nanoTime();
        SavedChunk answer = bad.save(List.of(change)).getChunks(0);
        System.out.printf("%s: %d ms%n", what, (System.nanoTime() - start) / 1_000_000);
        assertThat(answer.getOutcome()).isEqualTo(SavedChunk.Outcome.FAILED);
        assertThat(answer.getProblem()).contains(problem);
    }

    private static void assertRefused(String what, Status.Code code, Runnable call) {
        long start = System.nanoTime();
        assertThat(catchThrowableOfType(StatusRuntimeException.class, call::run)
                        .getStatus()
                        .getCode())
                .as(what)
                .isEqualTo(code);
        System.out.printf("%s: %d ms%n", what, (System.nanoTime() - start) / 1_000_000);
    }

    private static Status.Code outcome(Future<SaveResponse> call) {
        try {
            call.get(2, TimeUnit.MINUTES);
            return Status.Code.OK;
        } catch (ExecutionException | InterruptedException | TimeoutException e) {

            return Status.fromThrowable(e).getCode();
        }
    }
}
