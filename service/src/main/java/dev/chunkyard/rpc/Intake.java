package dev.chunkyard.rpc;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.google.protobuf.MessageLite;
import dev.chunkyard.format.Limits;
import io.grpc.Context;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory that messages take in transit. gRPC gathers a whole message before a handler sees it, so bytes are
 * counted on the transport's thread as they arrive, and a call that takes its shard or the server past the bound is
 * closed at once. The answer of a unary call counts too, until the client has taken it.
 */
final class Intake extends ServerStreamTracer.Factory implements ServerInterceptor {
    /** A little over one whole message, so that the largest save fits beside its shard's small calls. */
    private static final long BYTES_A_SHARD = Limits.MESSAGE_BYTES + (2L << 20);

    /** A call this small is never turned away here, so that single loads and renewals pass a flood. */
    private static final long FREE_BYTES = 16 << 10;

    private static final long FLOOD_NANOS = 1_000_000_000;

    private static final Status FULL =
            Status.RESOURCE_EXHAUSTED.withDescription("too much is in transit: a shard may have "
                    + (Limits.MESSAGE_BYTES >> 20) + " MiB of requests and answers under way");

    private static final Context.Key<Meter> METER = Context.key("intake");

    private final long bytesInAll =
            Math.max(Limits.MESSAGE_BYTES + (16L << 20), Runtime.getRuntime().maxMemory() / 8);

    @GuardedBy("this")
    private final Map<String, Tally> byShard = new HashMap<>();

    @GuardedBy("this")
    private long bytes;

    private Intake() {}

    /** Has a server's calls counted, and run by {@code handlers}. No interceptor may be added afterwards. */
    static void install(ServerBuilder<?> server, Executor handlers) {
        Intake intake = new Intake();
        server.addStreamTracerFactory(intake)
                .intercept(intake)
                .directExecutor()
                .callExecutor(new ServerCallExecutorSupplier() {
                    @Override
                    public <Q, A> Executor getExecutor(ServerCall<Q, A> call, Metadata headers) {
                        Meter meter = METER.get();
                        meter.attach(call);
                        // Bytes that nobody has asked for pile up uncounted, a window of them for each call that waits
                        // for a thread.
                        if (call.getMethodDescriptor().getType().clientSendsOneMessage()) call.request(1);
                        if (call.getMethodDescriptor().getType() != MethodDescriptor.MethodType.UNARY) return handlers;
                        // Once it is answered, a call has only its end to hear of, which is not worth waking a thread.
                        return callback ->
                                (meter.answered ? MoreExecutors.directExecutor() : handlers).execute(callback);
                    }
                });
    }

    /** Closes the call whose message this thread is parsing. Its handler does not get the message. */
    static void refuse(Status status) {
        METER.get().refuse(status);
    }

    @Override
    public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return new Meter(Objects.requireNonNullElse(headers.get(Shards.CONNECTION), ""));
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        Meter meter = METER.get();
        return new SimpleForwardingServerCallListener<>(next.startCall(new Guarded<>(call, meter), headers)) {
            @Override
            public void onMessage(Q message) {
                if (!meter.refused) super.onMessage(message);
                // The one message of other calls is in use until they are answered.
                if (!call.getMethodDescriptor().getType().clientSendsOneMessage()) meter.release();
            }

            @Override
            public void onHalfClose() {
                if (!meter.refused) super.onHalfClose();
            }

            @Override
            public void onComplete() {
                if (meter.refused) super.onCancel();
                else super.onComplete();
            }
        };
    }

    /** Whether the call may go on. */
    private synchronized boolean add(Meter call, long more, boolean arriving) {
        Tally tally = byShard.computeIfAbsent(call.shard, _ -> new Tally());
        tally.bytes += more;
        bytes += more;
        if (call.held <= FREE_BYTES) return true;
        long now = System.nanoTime();
        if (tally.bytes > BYTES_A_SHARD || bytes > bytesInAll) {
            if (arriving) tally.floodsUntilNanos = now + FLOOD_NANOS;
            return false;
        }
        if (!arriving || now - tally.floodsUntilNanos >= 0) return true;
        if (tally.favourite == null) tally.favourite = call;
        return call.equals(tally.favourite);
    }

    private synchronized void remove(Meter call) {
        if (!(byShard.get(call.shard) instanceof Tally tally)) return;
        tally.bytes -= call.held;
        bytes -= call.held;
        if (call.equals(tally.favourite)) tally.favourite = null;
        if (tally.bytes == 0) byShard.remove(call.shard);
    }

    /**
     * The bytes of one shard. A part of a message keeps the whole network buffer that it came in, so while the rest of
     * refused calls is still pouring in, only one large call may stay.
     */
    private static final class Tally {
        long bytes;
        long floodsUntilNanos = System.nanoTime();

        @Nullable
        Meter favourite;
    }

    /** The bytes of one call. Its monitor also orders the handler's use of the call with a refusal. */
    private final class Meter extends ServerStreamTracer {
        private final String shard;
        private @Nullable ServerCall<?, ?> call;
        private long held;
        private boolean closed;
        private volatile boolean refused;
        private volatile boolean answered;

        Meter(String shard) {
            this.shard = shard;
        }

        synchronized void attach(ServerCall<?, ?> opened) {
            call = opened;
        }

        @Override
        public Context filterContext(Context context) {
            return context.withValue(METER, this);
        }

        @Override
        public void inboundWireSize(long arrived) {
            count(arrived, true);
        }

        @Override
        public synchronized void streamClosed(Status status) {
            release();
            call = null;
        }

        synchronized void count(long more, boolean arriving) {
            if (call == null) return;
            held += more;
            if (!add(this, more, arriving)) refuse(FULL);
        }

        synchronized void release() {
            remove(this);
            held = 0;
        }

        synchronized void refuse(Status status) {
            refused = true;
            if (call != null && !closed) call.close(status, new Metadata());
            closed = true;
            streamClosed(status);
        }
    }

    /** A call that the transport's thread may close while its handler is using it. */
    private static final class Guarded<Q, A> extends SimpleForwardingServerCall<Q, A> {
        private final Meter meter;

        Guarded(ServerCall<Q, A> call, Meter meter) {
            super(call);
            this.meter = meter;
        }

        @Override
        public void sendHeaders(Metadata headers) {
            synchronized (meter) {
                if (!meter.closed) super.sendHeaders(headers);
            }
        }

        @Override
        public void sendMessage(A message) {
            synchronized (meter) {
                if (getMethodDescriptor().getType() == MethodDescriptor.MethodType.UNARY
                        && message instanceof MessageLite answer) {
                    meter.release();
                    meter.count(answer.getSerializedSize(), false);
                }
                if (!meter.closed) super.sendMessage(message);
            }
        }

        @Override
        public void close(Status status, Metadata trailers) {
            synchronized (meter) {
                if (!meter.closed) super.close(status, trailers);
                meter.closed = true;
                meter.answered = status.isOk();
            }
        }
    }
}
