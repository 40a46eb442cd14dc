package dev.chunkyard.rpc;

import com.google.common.collect.Lists;
import dev.chunkyard.format.Limits;
import io.grpc.BindableService;
import io.grpc.Codec;
import io.grpc.DecompressorRegistry;
import io.grpc.HandlerRegistry;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The gRPC listener, with health and reflection. */
public final class RpcServer implements AutoCloseable {
    public static final int STREAMS_A_CONNECTION = 4096;

    private static final Duration DRAIN = Duration.ofSeconds(10);

    private final ExecutorService requests = Executors.newVirtualThreadPerTaskExecutor();
    private final HealthStatusManager health = new HealthStatusManager();

    private final @Nullable ClusterRpc cluster;
    private final Supplier<List<ChunkRpc>> chunks;
    private final Server server;
    private final int port;

    /**
     * Starts listening.
     *
     * @param guards run before every call, the last one first
     */
    public RpcServer(
            InetSocketAddress address,
            ServerCredentials credentials,
            ChunkRpc chunks,
            List<BindableService> others,
            List<ServerInterceptor> guards)
            throws IOException {
        this(
                address,
                credentials,
                () -> List.of(chunks),
                Lists.asList(chunks, others.toArray(BindableService[]::new)),
                null,
                null,
                guards);
    }

    /** Starts listening for a node of a cluster. */
    public RpcServer(
            InetSocketAddress address,
            ServerCredentials credentials,
            ClusterRpc cluster,
            GroupCalls groups,
            List<ServerInterceptor> guards)
            throws IOException {
        this(address, credentials, groups::chunks, List.of(cluster), cluster, groups, guards);
    }

    private RpcServer(
            InetSocketAddress address,
            ServerCredentials credentials,
            Supplier<List<ChunkRpc>> chunks,
            List<BindableService> services,
            @Nullable ClusterRpc cluster,
            @Nullable HandlerRegistry groups,
            List<ServerInterceptor> guards)
            throws IOException {
        this.chunks = chunks;
        this.cluster = cluster;
        NettyServerBuilder builder = NettyServerBuilder.forAddress(address, credentials)
                .maxInboundMessageSize(Limits.MESSAGE_BYTES)
                // A compressed message would take more memory than is counted, and chunks are compressed already.
                .decompressorRegistry(DecompressorRegistry.emptyInstance().with(Codec.Identity.NONE, false))
                .maxConcurrentCallsPerConnection(STREAMS_A_CONNECTION)
                .keepAliveTime(20, TimeUnit.SECONDS)
                .keepAliveTimeout(20, TimeUnit.SECONDS)
                .permitKeepAliveTime(5, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .addService(health.getHealthService())
                .addService(ProtoReflectionServiceV1.newInstance());
        if (groups != null) builder.fallbackHandlerRegistry(groups);
        services.forEach(service -> builder.addService(FieldLimit.on(service.bindService())));
        guards.forEach(builder::intercept);
        Intake.install(builder, this::dispatch);
        server = builder.build().start();
        port = server.getPort();
    }

    /** Ends the watches that a change to the tokens has left without their rights. */
    public void checkWatchRights() {
        chunks.get().forEach(ChunkRpc::checkWatchRights);
    }

    private void dispatch(Runnable callback) {
        try {
            requests.execute(callback);
        } catch (RejectedExecutionException _) {
            // Every call has ended, but Netty may still report a last write, and would log the refusal.
        }
    }

    public int port() {
        return port;
    }

    public List<ServerServiceDefinition> services() {
        return server.getServices();
    }

    /** Takes no new calls, lets those under way finish, and cancels the ones that take too long. */
    @Override
    public void close() {
        health.enterTerminalState();
        server.shutdown();
        chunks.get().forEach(group -> group.endWatches("the server is stopping"));
        if (cluster != null) cluster.endWatches();
        try {
            if (!server.awaitTermination(DRAIN.toMillis(), TimeUnit.MILLISECONDS))
                server.shutdownNow().awaitTermination();
            requests.shutdown();
            var _ = requests.awaitTermination(DRAIN.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException _) {
            server.shutdownNow();
        }
    }
}
