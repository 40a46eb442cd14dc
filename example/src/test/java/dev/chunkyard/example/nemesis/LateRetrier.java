package dev.chunkyard.example.nemesis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.transport.ServerAddress;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveRequest;
import dev.chunkyard.v1.SavedChunk;
import dev.chunkyard.v1.WorldName;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import net.kyori.adventure.nbt.StringBinaryTag;

/**
 * Counts as a shard does whose answers get lost: it sends each save again once others have counted on, often to another
 * leader, and believes only the second answer. A fault alone seldom falls between a commit and its answer.
 */
final class LateRetrier implements AutoCloseable {
    private static final DimensionName COUNTER = DimensionName.newBuilder()
            .setWorld(WorldName.newBuilder().setName("counter"))
            .build();

    private final History history;
    private final LeaderChannel channel;
    private final CompletableFuture<Void> running;
    private volatile boolean ending;

    LateRetrier(String addresses, History history) {
        this.history = history;
        Metadata headers = new Metadata();
        headers.put(
                Metadata.Key.of("chunkyard-connection", Metadata.ASCII_STRING_MARSHALLER),
                UUID.randomUUID().toString());
        channel = new LeaderChannel(
                ServerAddress.parseAll(addresses),
                address -> Grpc.newChannelBuilder(address.target(), InsecureChannelCredentials.create())
                        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                        .build());
        running = CompletableFuture.runAsync(
                () -> {
                    for (long sequence = 1; !ending; sequence++) count(sequence);
                },
                Thread::startVirtualThread);
    }

    void finish() {
        ending = true;
        running.join();
    }

    private void count(long sequence) {
        ChunkBytes bytes = call(calls -> calls.load(
                        LoadRequest.newBuilder().setDimension(COUNTER).build()))
                .getChunk()
                .getBytes();
        Payload payload = new Payload(
                Compression.byId(bytes.getCompression()), bytes.getData().toByteArray());
        Nbt before = ChunkDecoder.finished(payload, new ChunkPos(0, 0), true)
                .chunk()
                .tags()
                .get("count");
        History.Value from = History.Value.parse(before == null ? null : ((StringBinaryTag) before.parse()).value());
        History.Value to = new History.Value(from.count() + 1, "retrier/" + sequence);
        ChunkEdit edit = ChunkEdit.builder()
                .tag("count", before, Nbt.of(StringBinaryTag.stringBinaryTag(to.text())))
                .build();
        SaveRequest save = SaveRequest.newBuilder()
                .setDimension(COUNTER)
                .setId(SaveId.newBuilder().setSequence(sequence).setOldestUnanswered(sequence))
                .setChunk(ChunkChange.newBuilder().setEdit(ByteString.copyFrom(EditCodec.encode(edit))))
                .build();

        long start = System.nanoTime();
        var _ = call(calls -> calls.save(save));
        LockSupport.parkNanos(400_000_000);
        SavedChunk answer = call(calls -> calls.save(save)).getChunks(0);
        assertThat(answer.getOutcome()).isEqualTo(SavedChunk.Outcome.MERGED);
        history.writes.add(new History.Write(
                start, System.nanoTime(), from, to, answer.getRefused().isEmpty()));
    }

    private <T> T call(Function<ChunkServiceGrpc.ChunkServiceBlockingStub, T> call) {
        for (; ; LockSupport.parkNanos(50_000_000)) {
            try {
                return call.apply(ChunkServiceGrpc.newBlockingStub(channel));
            } catch (StatusRuntimeException e) {
                if (channel.isShutdown()
                        || !Set.of(
                                        Status.Code.UNAVAILABLE,
                                        Status.Code.RESOURCE_EXHAUSTED,
                                        Status.Code.CANCELLED,
                                        Status.Code.UNKNOWN)
                                .contains(e.getStatus().getCode())) throw e;
            }
        }
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
