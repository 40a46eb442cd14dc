package dev.chunkyard.rpc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.cluster.Node;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.v1.ClusterServiceGrpc;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.io.IOException;

/**
 * Lets a request through only while this node can show that it leads. It looks at each message, so neither a load nor a
 * barrier of the feed gets less than a save that another leader has answered.
 */
public final class LeaderCheck implements ServerInterceptor {
    private final Node node;

    public LeaderCheck(Node node) {
        this.node = node;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> plain, Metadata headers, ServerCallHandler<Q, A> next) {
        ServerCall<Q, A> call = new SharedCall<>(plain);
        String service = String.valueOf(call.getMethodDescriptor().getServiceName());
        if (!service.startsWith("chunkyard.") || service.equals(ClusterServiceGrpc.SERVICE_NAME))
            return next.startCall(call, headers);
        if (!node.isLeading()) {
            call.close(Status.UNAVAILABLE.withDescription(node.whyNotLeading()), new Metadata());
            return new ServerCall.Listener<>() {};
        }
        return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
            private boolean refused;

            @Override
            public void onMessage(Q message) {
                if (refused) return;
                try {
                    node.confirmLeading();
                } catch (IOException e) {
                    refused = true;
                    call.close(Statuses.of(e), new Metadata());
                    return;
                }
                super.onMessage(message);
            }

            @Override
            public void onHalfClose() {
                if (!refused) super.onHalfClose();
            }

            @Override
            public void onComplete() {
                if (refused) super.onCancel();
                else super.onComplete();
            }
        };
    }

    /**
     * Marks the answers, by which a client that was given one address learns that there are more. A refusal may end the
     * call while its handler is sending on another thread, so the two take turns, and what comes after the end is dropped.
     */
    private static final class SharedCall<Q, A> extends SimpleForwardingServerCall<Q, A> {
        @GuardedBy("this")
        private boolean closed;

        SharedCall(ServerCall<Q, A> call) {
            super(call);
        }

        @Override
        public synchronized void sendHeaders(Metadata headers) {
            headers.put(LeaderChannel.CLUSTER, "1");
            if (!closed) super.sendHeaders(headers);
        }

        @Override
        public synchronized void sendMessage(A message) {
            if (!closed) super.sendMessage(message);
        }

        @Override
        public synchronized void close(Status status, Metadata trailers) {
            if (closed) return;
            closed = true;
            if (!status.isOk()) trailers.put(LeaderChannel.CLUSTER, "1");
            super.close(status, trailers);
        }
    }
}
