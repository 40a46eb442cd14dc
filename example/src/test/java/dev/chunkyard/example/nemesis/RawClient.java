package dev.chunkyard.example.nemesis;

import com.google.protobuf.ByteString;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.transport.ServerAddress;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.LoadResponse;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveRequest;
import dev.chunkyard.v1.WorldName;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import net.kyori.adventure.nbt.StringBinaryTag;

/** Calls a cluster without the client library, whose retries would hide which answers were lost. */
final class RawClient implements AutoCloseable {
    private static final Set<Status.Code> PASSING =
            Set.of(Status.Code.UNAVAILABLE, Status.Code.RESOURCE_EXHAUSTED, Status.Code.CANCELLED, Status.Code.UNKNOWN);
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    final LeaderChannel channel;
    private long sequence;

    RawClient(String addresses) {
        Metadata headers = new Metadata();
        headers.put(
                Metadata.Key.of("chunkyard-connection", Metadata.ASCII_STRING_MARSHALLER),
                UUID.randomUUID().toString());
        channel = new LeaderChannel(
                ServerAddress.parseAll(addresses),
                address -> Grpc.newChannelBuilder(address.target(), InsecureChannelCredentials.create())
                        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                        .build());
    }

    <T> T call(Function<Channel, T> call) {
        return call(call, () -> {});
    }

    /** Tries until there is an answer. {@code inDoubt} runs after each failure that leaves the outcome unknown. */
    <T> T call(Function<Channel, T> call, Runnable inDoubt) {
        for (long start = System.nanoTime(); ; LockSupport.parkNanos(50_000_000)) {
            try {
                return call.apply(channel);
            } catch (StatusRuntimeException e) {
                if (channel.isShutdown()
                        || !PASSING.contains(e.getStatus().getCode())
                        || System.nanoTime() - start > PATIENCE.toNanos()) throw e;
                if (e.getTrailers() == null || !e.getTrailers().containsKey(Slots.SLOT)) inDoubt.run();
            }
        }
    }

    /** The chunk at 0,0. */
    LoadResponse load(String world) {
        return call(at -> ChunkServiceGrpc.newBlockingStub(at).load(loading(world)));
    }

    /** A save that changes the value of a chunk that was loaded, however often it is sent. */
    SaveRequest saving(String world, LoadResponse loaded, History.Value to) {
        History.Value from = valueOf(loaded);
        ChunkEdit edit = ChunkEdit.builder()
                .tag("count", from.equals(History.Value.FIRST) ? null : tag(from), tag(to))
                .build();
        sequence++;
        return SaveRequest.newBuilder()
                .setDimension(loading(world).getDimension())
                .setId(SaveId.newBuilder().setSequence(sequence).setOldestUnanswered(sequence))
                .setChunk(ChunkChange.newBuilder()
                        .setRollbacks(loaded.getRollbacks())
                        .setEdit(ByteString.copyFrom(EditCodec.encode(edit))))
                .build();
    }

    static LoadRequest loading(String world) {
        return LoadRequest.newBuilder()
                .setDimension(DimensionName.newBuilder().setWorld(world(world)))
                .build();
    }

    static WorldName world(String name) {
        return WorldName.newBuilder().setName(name).build();
    }

    static History.Value valueOf(LoadResponse loaded) {
        ChunkBytes bytes = loaded.getChunk().getBytes();
        return valueOf(new Payload(
                Compression.byId(bytes.getCompression()), bytes.getData().toByteArray()));
    }

    static History.Value valueOf(Payload chunk) {
        try {
            return History.Value.parse(PlainAnvil.tree(chunk).getString("count", null));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Nbt tag(History.Value value) {
        return Nbt.of(StringBinaryTag.stringBinaryTag(value.text()));
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
