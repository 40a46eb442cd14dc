package dev.chunkyard.client.internal.rpc;

import com.google.common.base.Joiner;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.transport.ServerAddress;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.ClaimServiceGrpc;
import dev.chunkyard.v1.HistoryServiceGrpc;
import dev.chunkyard.v1.WorldServiceGrpc;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The channel to the server, and the retrying that rides out its absence. */
public final class Link implements AutoCloseable {
    static final long ATTEMPT_SECONDS = 30;
    private static final Duration FIRST_CONTACT = Duration.ofSeconds(15);
    private static final long LONGEST_BACKOFF_NANOS = 500_000_000;
    private static final long ELECTION_NANOS = 3_000_000_000L;
    private static final long ELECTION_BACKOFF_NANOS = 25_000_000;
    private static final Set<Status.Code> PASSING = EnumSet.of(
            Status.Code.UNAVAILABLE,
            Status.Code.RESOURCE_EXHAUSTED,
            Status.Code.DEADLINE_EXCEEDED,
            Status.Code.CANCELLED,
            Status.Code.UNKNOWN);
    private static final Metadata.Key<String> CONNECTION =
            Metadata.Key.of("chunkyard-connection", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<byte[]> SHARD =
            Metadata.Key.of("chunkyard-shard-bin", Metadata.BINARY_BYTE_MARSHALLER);
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    private static final Logger LOG = LoggerFactory.getLogger(Link.class);

    private final String address;
    private final LeaderChannel channel;
    private final Duration patience;
    private final ClientMetrics metrics;
    private final AtomicBoolean failing = new AtomicBoolean();
    private volatile boolean everAnswered;

    public Link(
            String address,
            ChannelCredentials credentials,
            String shardName,
            @Nullable Supplier<String> token,
            Duration patience,
            ClientMetrics metrics) {
        List<ServerAddress> nodes = ServerAddress.parseAll(address);
        this.address = Joiner.on(',').join(nodes);
        this.patience = patience;
        this.metrics = metrics;
        Headers headers = new Headers(UUID.randomUUID(), shardName, token);
        channel = new LeaderChannel(
                nodes,
                node -> Channels.builder(node, credentials)
                        .directExecutor()
                        .disableRetry()
                        .maxInboundMessageSize(Limits.MESSAGE_BYTES)
                        .keepAliveTime(10, TimeUnit.SECONDS)
                        .keepAliveTimeout(10, TimeUnit.SECONDS)
                        .intercept(headers)
                        .build());
    }

    public ClientMetrics metrics() {
        return metrics;
    }

    ChunkServiceGrpc.ChunkServiceBlockingStub chunks() {
        return ChunkServiceGrpc.newBlockingStub(channel).withDeadlineAfter(ATTEMPT_SECONDS, TimeUnit.SECONDS);
    }

    WorldServiceGrpc.WorldServiceBlockingStub worlds() {
        return WorldServiceGrpc.newBlockingStub(channel).withDeadlineAfter(ATTEMPT_SECONDS, TimeUnit.SECONDS);
    }

    HistoryServiceGrpc.HistoryServiceBlockingStub history() {
        return HistoryServiceGrpc.newBlockingStub(channel).withDeadlineAfter(ATTEMPT_SECONDS, TimeUnit.SECONDS);
    }

    ClaimServiceGrpc.ClaimServiceBlockingStub claims() {
        return ClaimServiceGrpc.newBlockingStub(channel).withDeadlineAfter(ATTEMPT_SECONDS, TimeUnit.SECONDS);
    }

    /** For streams, which have no deadline, and for calls that concern several groups. */
    LeaderChannel channel() {
        return channel;
    }

    /** How long a call keeps trying. */
    public Duration patience() {
        return patience;
    }

    public boolean isClosed() {
        return channel.isShutdown();
    }

    /**
     * Makes an attempt until one gets an answer that is not "later".
     *
     * @param action what the call does, to follow "Could not" in a message
     */
    @CanIgnoreReturnValue
    <T> T call(String action, Supplier<T> attempt) {
        long start = System.nanoTime();
        for (long backoff = 10_000_000; ; backoff = Math.min(backoff * 2, LONGEST_BACKOFF_NANOS)) {
            try {
                T answer = attempt.get();
                everAnswered = true;
                if (failing.get() && failing.getAndSet(false))
                    LOG.info("The Chunkyard server at {} answers again", address);
                return answer;
            } catch (StatusRuntimeException e) {
                String problem = "Could not " + action + ": " + explain(e);
                if (!PASSING.contains(e.getStatus().getCode())
                        || (!everAnswered && e.getCause() instanceof SSLHandshakeException))
                    throw new RefusedException(problem, e);
                Duration limit = everAnswered || patience.compareTo(FIRST_CONTACT) < 0 ? patience : FIRST_CONTACT;
                if (isClosed()) throw new UnavailableException("Could not " + action + ": the connection is closed", e);
                if (Duration.ofNanos(System.nanoTime() - start).compareTo(limit) >= 0
                        || Thread.currentThread().isInterrupted()) {
                    throw new UnavailableException(
                            problem + " (gave up on " + address + " after "
                                    + (System.nanoTime() - start) / 1_000_000_000 + " s)",
                            e);
                }
                // A change of leader is no trouble, and ends at any moment.
                boolean electing = mayBeElecting(e) && System.nanoTime() - start < ELECTION_NANOS;
                if (electing) backoff = Math.min(backoff, ELECTION_BACKOFF_NANOS);
                else if (!failing.getAndSet(true))
                    LOG.warn("{}. Trying {} again for up to {} s", problem, address, limit.toSeconds());
                metrics.retried();
                pause(backoff);
            }
        }
    }

    /** Makes one attempt. Null if the answer is "later". */
    @CanIgnoreReturnValue
    <T> @Nullable T callOnce(String action, Supplier<T> attempt) {
        try {
            return attempt.get();
        } catch (StatusRuntimeException e) {
            if (!PASSING.contains(e.getStatus().getCode()))
                throw new RefusedException("Could not " + action + ": " + explain(e), e);
            channel.resetConnectBackoff();
            return null;
        }
    }

    /** For a call that removes its own subject: a retry that no longer finds it means that an earlier attempt worked. */
    void callUntilGone(String action, Supplier<?> attempt) {
        AtomicInteger attempts = new AtomicInteger();
        try {
            call(action, () -> {
                attempts.incrementAndGet();
                return attempt.get();
            });
        } catch (RefusedException e) {
            if (attempts.get() == 1 || !Refusals.isGone(e)) throw e;
        }
    }

    /** Whether a change of a cluster's leader would explain a failure. */
    boolean mayBeElecting(Throwable failure) {
        return channel.isClustered() && Status.fromThrowable(failure).getCode() == Status.Code.UNAVAILABLE;
    }

    /** Waits about this long, then lets the channel look the name up and connect at once, to follow a moved server. */
    void pause(long nanos) {
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(nanos / 2, nanos + 1));
        channel.resetConnectBackoff();
    }

    static String explain(Throwable failure) {
        Status status = Status.fromThrowable(failure);
        String cause = status.getCause() == null ? "" : " (" + status.getCause().getMessage() + ")";
        return Objects.requireNonNullElse(
                        status.getDescription(), status.getCode().name())
                + cause;
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    private record Headers(
            UUID connection, String shardName, @Nullable Supplier<String> token) implements ClientInterceptor {
        @Override
        public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
            String bearer = token == null ? null : "Bearer " + token.get().strip();
            return new ForwardingClientCall.SimpleForwardingClientCall<>(next.newCall(method, options)) {
                @Override
                public void start(Listener<A> listener, Metadata headers) {
                    headers.put(CONNECTION, connection.toString());
                    headers.put(SHARD, shardName.getBytes(StandardCharsets.UTF_8));
                    if (bearer != null) headers.put(AUTHORIZATION, bearer);
                    super.start(listener, headers);
                }
            };
        }
    }
}
