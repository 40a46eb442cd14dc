package dev.chunkyard.example.nemesis;

import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.LoadResponse;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Reads the number for ever, and lets any copy answer. */
final class CopyReader implements AutoCloseable {
    private final ManagedChannel channel;

    private CopyReader(String name, ManagedChannel channel, History history) {
        this.channel = channel;
        Thread.startVirtualThread(() -> {
            for (; !channel.isShutdown(); LockSupport.parkNanos(150_000_000)) {
                long start = System.nanoTime();
                // It does not wait for one answer to ask again, so requests also lie ready for a frozen node.
                Thread.startVirtualThread(() -> {
                    try {
                        LoadResponse loaded = ChunkServiceGrpc.newBlockingStub(channel)
                                .withOption(LeaderChannel.ANY_COPY, true)
                                .withDeadlineAfter(Duration.ofSeconds(5))
                                .load(RawClient.loading("counter"));
                        history.reads.add(new History.Read(start, System.nanoTime(), name, RawClient.valueOf(loaded)));
                    } catch (StatusRuntimeException _) {
                        channel.resetConnectBackoff();
                    }
                });
            }
        });
    }

    /** From one node, as a client would that never hears of a new leader, or that its node has lost the group. */
    static CopyReader pinned(String address, History history) {
        Metadata headers = new Metadata();
        headers.put(Slots.SLOT, Integer.toString(Slots.of("counter")));
        headers.put(Slots.ANY_COPY, "1");
        return new CopyReader(
                address,
                Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
                        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                        .build(),
                history);
    }

    static CopyReader routed(String addresses, History history) {
        return new CopyReader("any copy", new RawClient(addresses).channel, history);
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
