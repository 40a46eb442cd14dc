package dev.chunkyard.client.internal.rpc;

import dev.chunkyard.transport.ServerAddress;
import io.grpc.ChannelCredentials;
import io.grpc.LoadBalancerProvider;
import io.grpc.LoadBalancerRegistry;
import io.grpc.ManagedChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;

/**
 * Starts channels without gRPC's service files. Several of its jars have files of one name, and a fat jar keeps only
 * one of each unless told to merge them. So the transport, the resolver and the load balancer are all named here.
 */
final class Channels {
    static {
        LoadBalancerRegistry balancers = LoadBalancerRegistry.getDefaultRegistry();
        if (balancers.getProvider("pick_first") == null) balancers.register(pickFirst());
    }

    private Channels() {}

    /** A builder of a channel to one server or node. */
    static ManagedChannelBuilder<?> builder(ServerAddress server, ChannelCredentials credentials) {
        return NettyChannelBuilder.forTarget(server.target(), server.adapt(credentials));
    }

    /** By name, since gRPC keeps the class off its users' compile class path. */
    private static LoadBalancerProvider pickFirst() {
        try {
            return Class.forName("io.grpc.internal.PickFirstLoadBalancerProvider")
                    .asSubclass(LoadBalancerProvider.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This shard's jar lacks classes of io.grpc:grpc-core", e);
        }
    }
}
