package dev.chunkyard.raft;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.Limits;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.Server;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerMethodDefinition;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyServerBuilder;
import org.apache.ratis.thirdparty.io.netty.channel.DefaultEventLoopGroup;
import org.apache.ratis.thirdparty.io.netty.channel.EventLoopGroup;
import org.apache.ratis.thirdparty.io.netty.channel.local.LocalAddress;
import org.apache.ratis.thirdparty.io.netty.channel.local.LocalServerChannel;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslContext;
import org.apache.ratis.thirdparty.io.netty.util.concurrent.DefaultThreadFactory;
import org.apache.ratis.util.NettyUtils;
import org.jspecify.annotations.Nullable;

/**
 * The one port on which a node hears its peers. Each copy of a group is a Ratis server of its own, so that it can be a new
 * member without the others, and this hands each of Raft's messages to the member that it is for. Ratis does not look at that,
 * so a wiped node would otherwise vote and acknowledge for the member that had its address before.
 */
public final class PeerPort implements Closeable {
    private record Attached(ServerServiceDefinition service, Set<Call<?, ?>> calls) {}

    private final EventLoopGroup threads = NettyUtils.newEventLoopGroup(
            "chunkyard-peers", Math.max(2, Runtime.getRuntime().availableProcessors() / 2), true);
    private final EventLoopGroup idle =
            new DefaultEventLoopGroup(1, new DefaultThreadFactory("chunkyard-no-peers", true));
    private final Map<String, Attached> members = new ConcurrentHashMap<>();
    private volatile @Nullable Server server;

    /** {@code service} is what the port serves besides Raft. */
    public void listen(InetSocketAddress address, @Nullable SslContext tls, ServerServiceDefinition service)
            throws IOException {
        var raft = RaftServerProtocolServiceGrpc.getServiceDescriptor();
        ServerServiceDefinition.Builder routed = ServerServiceDefinition.builder(raft);
        raft.getMethods().forEach(method -> routed.addMethod(routed(method)));
        NettyServerBuilder builder = withThreads(NettyServerBuilder.forAddress(address))
                .maxInboundMessageSize(Limits.MESSAGE_BYTES)
                .addService(service)
                .addService(routed.build());
        server = (tls == null ? builder : builder.sslContext(tls)).build().start();
    }

    /** Takes over a member's Raft service, and returns a listener for Ratis to start that nothing can connect to. */
    NettyServerBuilder attach(String member, NettyServerBuilder ratis) {
        Server unstarted = withThreads(ratis).build();
        for (ServerServiceDefinition service : unstarted.getServices()) {
            if (service.getServiceDescriptor().getName().equals(RaftServerProtocolServiceGrpc.SERVICE_NAME))
                members.put(member, new Attached(service, ConcurrentHashMap.newKeySet()));
        }
        unstarted.shutdownNow();
        return NettyServerBuilder.forAddress(LocalAddress.ANY)
                .channelType(LocalServerChannel.class)
                .bossEventLoopGroup(idle)
                .workerEventLoopGroup(idle);
    }

    /** A leader would go on sending into a stream that a closed server never answers. */
    void detach(String member) {
        if (members.remove(member) instanceof Attached gone) gone.calls().forEach(call -> call.end(member));
    }

    /** gRPC can miss a connection that is made just as it shuts down. Ending the threads ends every connection. */
    @Override
    public void close() throws IOException {
        try {
            if (server instanceof Server running) {
                var _ = running.shutdownNow().awaitTermination(2, TimeUnit.SECONDS);
            }
        } catch (InterruptedException _) {
            throw new InterruptedIOException();
        } finally {
            var _ = idle.shutdownGracefully(0, 0, TimeUnit.SECONDS);
            var _ = threads.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly(2, TimeUnit.SECONDS);
        }
    }

    private NettyServerBuilder withThreads(NettyServerBuilder builder) {
        return builder.bossEventLoopGroup(threads)
                .workerEventLoopGroup(threads)
                .channelType(NettyUtils.getServerChannelClass(threads));
    }

    private <Q, A> ServerMethodDefinition<Q, A> routed(MethodDescriptor<Q, A> method) {
        return ServerMethodDefinition.create(method, (call, headers) -> {
            call.request(1);
            return new Routing<>(new Call<>(call), headers);
        });
    }

    private static String addressee(Object message) {
        RaftRpcRequestProto envelope = switch (message) {
            case AppendEntriesRequestProto request -> request.getServerRequest();
            case RequestVoteRequestProto request -> request.getServerRequest();
            case InstallSnapshotRequestProto request -> request.getServerRequest();
            case StartLeaderElectionRequestProto request -> request.getServerRequest();
            default -> RaftRpcRequestProto.getDefaultInstance();
        };
        return envelope.getReplyId().toStringUtf8();
    }

    /** A call that can be ended while Ratis is using it. */
    private static final class Call<Q, A> extends ForwardingServerCall.SimpleForwardingServerCall<Q, A> {
        @GuardedBy("this")
        private boolean closed;

        Call(ServerCall<Q, A> call) {
            super(call);
        }

        void end(String member) {
            close(Status.UNAVAILABLE.withDescription("member " + member + " is not running here"), new Metadata());
        }

        @Override
        public synchronized void sendHeaders(Metadata headers) {
            if (!closed) super.sendHeaders(headers);
        }

        @Override
        public synchronized void sendMessage(A message) {
            if (!closed) super.sendMessage(message);
        }

        @Override
        public synchronized void close(Status status, Metadata trailers) {
            if (!closed) super.close(status, trailers);
            closed = true;
        }
    }

    /** Starts the call at the member that its first message names. */
    private final class Routing<Q, A> extends ServerCall.Listener<Q> {
        private final Call<Q, A> call;
        private final Metadata headers;
        private Set<Call<?, ?>> calls = new HashSet<>();
        private ServerCall.Listener<Q> member = new ServerCall.Listener<>() {};
        private boolean routed;

        Routing(Call<Q, A> call, Metadata headers) {
            this.call = call;
            this.headers = headers;
        }

        @Override
        @SuppressWarnings("unchecked")
        public void onMessage(Q message) {
            if (!routed) {
                routed = true;
                String id = addressee(message);
                Attached found = members.get(id);
                if (found != null) {
                    calls = found.calls();
                    calls.add(call);
                }
                if (found == null || !found.equals(members.get(id))) {
                    call.end(id);
                    return;
                }
                var method = (ServerMethodDefinition<Q, A>) requireNonNull(
                        found.service().getMethod(call.getMethodDescriptor().getFullMethodName()));
                member = method.getServerCallHandler().startCall(call, headers);
            }
            member.onMessage(message);
        }

        @Override
        public void onHalfClose() {
            if (routed) member.onHalfClose();
            else call.close(Status.OK, new Metadata());
        }

        @Override
        public void onCancel() {
            calls.remove(call);
            member.onCancel();
        }

        @Override
        public void onComplete() {
            calls.remove(call);
            member.onComplete();
        }

        @Override
        public void onReady() {
            member.onReady();
        }
    }
}
