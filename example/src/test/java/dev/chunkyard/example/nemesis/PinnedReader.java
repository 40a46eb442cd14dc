package dev.chunkyard.example.nemesis;

import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Payload;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.v1.ChunkBytes;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.WorldName;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Reads the number from one node for ever, as a client would that never hears of a new leader. */
final class PinnedReader implements AutoCloseable {
    private static final LoadRequest COUNTER = LoadRequest.newBuilder()
            .setDimension(
                    DimensionName.newBuilder().setWorld(WorldName.newBuilder().setName("counter")))
            .build();

    private final ManagedChannel channel;

    PinnedReader(String address, History history) {
        channel = Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
                .build();
        Thread.startVirtualThread(() -> {
            for (; !channel.isShutdown(); LockSupport.parkNanos(40_000_000)) {
                long start = System.nanoTime();
                // It does not wait for one answer to ask again, so requests also lie ready for a frozen node.
                Thread.startVirtualThread(() -> {
                    try {
                        ChunkBytes bytes = ChunkServiceGrpc.newBlockingStub(channel)
                                .withDeadlineAfter(Duration.ofSeconds(5))
                                .load(COUNTER)
                                .getChunk()
                                .getBytes();
                        long end = System.nanoTime();
                        Payload payload = new Payload(
                                Compression.byId(bytes.getCompression()),
                                bytes.getData().toByteArray());
                        history.reads.add(new History.Read(start, end, address, valueOf(payload)));
                    } catch (StatusRuntimeException | IOException _) {
                        channel.resetConnectBackoff();
                    }
                });
            }
        });
    }

    static History.Value valueOf(Payload chunk) throws IOException {
        return History.Value.parse(PlainAnvil.tree(chunk).getString("count", null));
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
