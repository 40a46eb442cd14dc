package dev.chunkyard.rpc;

import dev.chunkyard.command.Fields;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Payload;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkChange;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveResponse;
import dev.chunkyard.v1.WorldName;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A client of world "w" that sends whatever it is given. */
final class RawShard implements AutoCloseable {
    static final DimensionName WORLD = DimensionName.newBuilder()
            .setWorld(WorldName.newBuilder().setName("w"))
            .build();

    final ManagedChannel channel;
    private final AtomicLong sequence = new AtomicLong();

    RawShard(int port) {
        Metadata headers = new Metadata();
        headers.put(
                Metadata.Key.of("chunkyard-connection", Metadata.ASCII_STRING_MARSHALLER),
                UUID.randomUUID().toString());
        channel = Grpc.newChannelBuilderForAddress("127.0.0.1", port, InsecureChannelCredentials.create())
                .maxInboundMessageSize(Limits.MESSAGE_BYTES)
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .build();
    }

    static ChunkChange edit(int x, byte[] edit) {
        return ChunkChange.newBuilder().setX(x).setEdit(Fields.of(edit)).build();
    }

    static ChunkChange origin(int x, Payload origin) {
        return ChunkChange.newBuilder()
                .setX(x)
                .setOrigin(ChunkBytes.newBuilder()
                        .setCompression(origin.compression().id())
                        .setData(Fields.of(origin.bytes())))
                .build();
    }

    BatchSaveRequest request(List<ChunkChange> chunks) {
        return BatchSaveRequest.newBuilder()
                .setDimension(WORLD)
                .setId(SaveId.newBuilder().setSequence(sequence.incrementAndGet()))
                .addAllChunks(chunks)
                .build();
    }

    SaveResponse save(List<ChunkChange> chunks) {
        return calls().batchSave(request(chunks));
    }

    ChunkServiceGrpc.ChunkServiceBlockingStub calls() {
        return ChunkServiceGrpc.newBlockingStub(channel).withDeadlineAfter(2, TimeUnit.MINUTES);
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
