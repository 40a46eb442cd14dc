package dev.chunkyard.cluster;

import com.google.common.base.Throwables;
import com.google.common.collect.Sets;
import com.google.common.net.HostAndPort;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.command.Greeting;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.format.Limits;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.ratis.grpc.GrpcUtil;
import org.apache.ratis.thirdparty.io.grpc.CallOptions;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.StatusRuntimeException;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyChannelBuilder;
import org.apache.ratis.thirdparty.io.grpc.stub.ClientCalls;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslContext;
import org.jspecify.annotations.Nullable;

/** The way to the other nodes, and what each said last. */
final class Peers implements AutoCloseable {
    /** A node's last answer to a greeting, or why it gave none. */
    record Heard(String address, @Nullable NodeReport report, String problem) {}

    /** A node that answers. */
    record Seen(String address, NodeReport report) {}

    /** A call got no answer, so the node may or may not have carried it out. */
    static final class UnansweredException extends IOException {
        UnansweredException(@Nullable String message, Throwable cause) {
            super(message, cause);
        }
    }

    private static final Duration GREETING = Duration.ofSeconds(2);

    private final Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();
    private final Map<String, Heard> heard = new ConcurrentSkipListMap<>();
    private final Map<String, CompletableFuture<?>> greeting = new ConcurrentHashMap<>();
    private final NodeSettings settings;
    private final @Nullable SslContext tls;
    private volatile boolean closed;

    Peers(NodeSettings settings) {
        this.settings = settings;
        tls = GrpcUtil.buildSslContextForClient(settings.grpcTls());
    }

    /** Greets the listed nodes, these members, and the members that others know of. Completes when all have had their time. */
    CompletableFuture<?> greet(Greeting message, Collection<String> members) {
        Set<String> addresses = new HashSet<>(settings.listedByName().values());
        addresses.addAll(members);
        of(message.getCluster())
                .forEach(seen -> addresses.addAll(seen.report().getMembersMap().values()));
        addresses.remove(settings.self().address().toString());
        for (String gone : Sets.difference(heard.keySet(), addresses)) {
            heard.remove(gone);
            if (channels.remove(gone) instanceof ManagedChannel channel) channel.shutdown();
        }
        return CompletableFuture.allOf(addresses.stream()
                .map(address -> greeting.compute(
                        address,
                        (_, last) -> last != null && !last.isDone()
                                ? last
                                : CompletableFuture.runAsync(
                                        () -> heard.put(address, greet(address, message)), Thread::startVirtualThread)))
                .toArray(CompletableFuture[]::new));
    }

    Heard greet(String address, Greeting message) {
        try {
            return new Heard(address, call(address, PeerCalls.GREET, message, GREETING), "");
        } catch (IOException e) {
            return new Heard(address, null, String.valueOf(e.getMessage()));
        }
    }

    Heard heard(String address) {
        return heard.getOrDefault(address, new Heard(address, null, "it has not been asked yet"));
    }

    List<Seen> seen() {
        return heard.values().stream()
                .flatMap(one -> Stream.ofNullable(one.report()).map(report -> new Seen(one.address(), report)))
                .toList();
    }

    /** The nodes of a cluster that this one can work with. An empty id stands for any cluster. */
    List<Seen> of(String cluster) {
        return seen().stream()
                .filter(one -> one.report().getProtocol() == PeerCalls.PROTOCOL
                        && !one.report().getCluster().isEmpty())
                .filter(one -> cluster.isEmpty() || one.report().getCluster().equals(cluster))
                .toList();
    }

    Optional<Seen> leader(String cluster) {
        return of(cluster).stream()
                .filter(one -> one.report().getElected())
                .max(Comparator.comparingLong(one -> one.report().getTerm()));
    }

    @CanIgnoreReturnValue
    <Q, A> A call(String address, MethodDescriptor<Q, A> method, Q request, Duration patience) throws IOException {
        if (closed) throw new IOException("this node is stopping");
        ManagedChannel channel = channels.computeIfAbsent(address, this::open);
        try {
            return ClientCalls.blockingUnaryCall(
                    channel,
                    method,
                    CallOptions.DEFAULT.withDeadlineAfter(patience.toMillis(), TimeUnit.MILLISECONDS),
                    request);
        } catch (StatusRuntimeException e) {
            Status.Code code = e.getStatus().getCode();
            if (code == Status.Code.FAILED_PRECONDITION)
                throw new IOException(e.getStatus().getDescription(), e);
            // A new channel looks the name up again, and waits out no backoff.
            if (channels.remove(address, channel)) channel.shutdown();
            throw new UnansweredException(
                    code == Status.Code.DEADLINE_EXCEEDED
                            ? "it did not answer in " + patience.toSeconds() + " s"
                            : e.getCause() == null
                                    ? e.getStatus().getDescription()
                                    : Throwables.getRootCause(e).getMessage(),
                    e);
        }
    }

    private ManagedChannel open(String address) {
        HostAndPort target = HostAndPort.fromString(address);
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress(target.getHost(), target.getPort())
                .proxyDetector(_ -> null)
                .maxInboundMessageSize(Limits.MESSAGE_BYTES);
        return (tls == null ? builder.usePlaintext() : builder.sslContext(tls)).build();
    }

    @Override
    public void close() {
        closed = true;
        channels.values().forEach(ManagedChannel::shutdownNow);
    }
}
