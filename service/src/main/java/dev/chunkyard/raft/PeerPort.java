package dev.chunkyard.raft;

import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyServerBuilder;
import org.apache.ratis.thirdparty.io.netty.channel.EventLoopGroup;
import org.apache.ratis.util.NettyUtils;

/**
 * The threads of one listener for peers. gRPC can miss a connection that is made just as it shuts down, and then waits
 * for it for ever. Ending these threads ends every connection.
 */
public final class PeerPort {
    private final EventLoopGroup threads = NettyUtils.newEventLoopGroup("chunkyard-peers", 2, true);

    public NettyServerBuilder use(NettyServerBuilder builder) {
        return builder.bossEventLoopGroup(threads)
                .workerEventLoopGroup(threads)
                .channelType(NettyUtils.getServerChannelClass(threads));
    }

    /** Closes the listener, which may wait for its connections. */
    public void close(Closeable listener) throws IOException {
        CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS).execute(this::end);
        try {
            listener.close();
        } finally {
            end();
        }
    }

    private void end() {
        var _ = threads.shutdownGracefully(0, 0, TimeUnit.SECONDS);
    }
}
