package dev.chunkyard.peer;

import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.net.HostAndPort;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.Greeting;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.format.Limits;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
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
public final class Peers implements AutoCloseable {
    /** A node's last answer to a greeting, or why it gave none. */
    public record Heard(String address, @Nullable NodeReport report, String problem) {}

    /** A node that answers. */
    public record Seen(String address, NodeReport report) {}

    /** A call got no answer, so the node may or may not have carried it out. */
    public static final class UnansweredException extends IOException {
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
    private volatile NodeReport own = NodeReport.getDefaultInstance();

    @GuardedBy("this")
    private ClusterNodes nodes = ClusterNodes.getDefaultInstance();

    public Peers(NodeSettings settings) {
        this.settings = settings;
        tls = GrpcUtil.buildSslContextForClient(settings.grpcTls());
    }

    /** Greets the listed nodes, and all that this node or another knows of. Completes when all have had their time. */
    public CompletableFuture<?> greet(Greeting message) {
        Set<String> addresses = new HashSet<>(settings.listedByName().values());
        nodes().getNodesMap().values().forEach(node -> addresses.add(node.getAddress()));
        Stream.concat(Stream.of(own), of(message.getCluster()).stream().map(Seen::report))
                .flatMap(Peers::copies)
                .forEach(copy -> addresses.addAll(copy.getMembersMap().values()));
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

    public Heard greet(String address, Greeting message) {
        try {
            return new Heard(address, call(address, PeerCalls.GREET, message, GREETING), "");
        } catch (IOException e) {
            return new Heard(address, null, String.valueOf(e.getMessage()));
        }
    }

    public Heard heard(String address) {
        return heard.getOrDefault(address, new Heard(address, null, "it has not been asked yet"));
    }

    private List<Seen> seen() {
        return heard.values().stream()
                .flatMap(one -> Stream.ofNullable(one.report()).map(report -> new Seen(one.address(), report)))
                .toList();
    }

    /** The nodes of a cluster that this one can work with. An empty id stands for any cluster. */
    public List<Seen> of(String cluster) {
        return seen().stream()
                .filter(one -> one.report().getProtocol() == PeerCalls.PROTOCOL
                        && !one.report().getCluster().isEmpty())
                .filter(one -> cluster.isEmpty() || one.report().getCluster().equals(cluster))
                .toList();
    }

    /** Those of them that have a group, or are getting it, each with its report on that. */
    public List<Seen> of(String cluster, int group) {
        return of(cluster).stream()
                .flatMap(node -> copies(node.report())
                        .filter(copy -> copy.getGroup() == group)
                        .map(copy -> new Seen(node.address(), copy)))
                .toList();
    }

    /** A node's reports on the groups that it has, or is getting. */
    public static Stream<NodeReport> copies(NodeReport node) {
        return Stream.concat(Stream.of(node), node.getGroupsList().stream())
                .filter(copy -> copy.getState() != NodeReport.State.WAITING || copy.getIncoming());
    }

    /** Tells what this node would answer a greeting with. */
    public void noteOwn(NodeReport report) {
        own = report;
    }

    public String cluster() {
        return own.getCluster();
    }

    /** The latest list of the cluster's nodes that this one has met. Of version 0 if there is none. */
    public synchronized ClusterNodes nodes() {
        for (NodeReport report : Iterables.concat(List.of(own), Lists.transform(of(cluster()), Seen::report))) {
            if (report.getNodes().getVersion() > nodes.getVersion()) nodes = report.getNodes();
        }
        return nodes;
    }

    /** The node, which may be this one, that leads the group with a slot. */
    public Optional<Seen> leaderOfSlot(int slot) {
        return Stream.concat(Stream.of(new Seen(settings.self().address().toString(), own)), of(cluster()).stream())
                .flatMap(node -> copies(node.report()).map(copy -> new Seen(node.address(), copy)))
                .filter(one -> one.report().getElected()
                        && one.report().getGroup() <= slot
                        && slot < one.report().getEndSlot())
                .max(Comparator.comparingInt((Seen one) -> one.report().getGroup())
                        .thenComparingLong(one -> one.report().getTerm()));
    }

    /** Another node that leads a group. */
    public Optional<Seen> leader(String cluster, int group) {
        return of(cluster, group).stream()
                .filter(one -> one.report().getElected())
                .max(Comparator.comparingLong(one -> one.report().getTerm()));
    }

    @CanIgnoreReturnValue
    public <Q, A> A call(String address, MethodDescriptor<Q, A> method, Q request, Duration patience)
            throws IOException {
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
                            : reason(e),
                    e);
        }
    }

    private static @Nullable String reason(StatusRuntimeException failure) {
        return switch (Throwables.getRootCause(failure)) {
            case StatusRuntimeException e -> e.getStatus().getDescription();
            case ConnectException _ -> "nothing answers";
            case Throwable other -> other.getMessage();
        };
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
