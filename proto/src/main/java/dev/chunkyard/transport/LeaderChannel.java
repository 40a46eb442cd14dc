package dev.chunkyard.transport;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Empty;
import dev.chunkyard.v1.ClusterServiceGrpc;
import dev.chunkyard.v1.LeaderNews;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ForwardingClientCall;
import io.grpc.ForwardingClientCallListener;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A channel to a single server, or to whichever node leads a cluster. Once it is given several addresses or an answer
 * comes from a cluster, it has every node say whether it leads. So a leader that has frozen or been cut off is left as
 * soon as another is elected, and the calls that wait for it fail with {@code UNAVAILABLE}. Retrying is the caller's job.
 */
public final class LeaderChannel extends ManagedChannel {
    /** Marks the answers of a cluster's node. */
    public static final Metadata.Key<String> CLUSTER =
            Metadata.Key.of("chunkyard-cluster", Metadata.ASCII_STRING_MARSHALLER);

    private static final int MAX_NODES = 64;
    private static final Duration RECONNECT = Duration.ofMillis(250);

    private final List<ServerAddress> given;
    private final Function<ServerAddress, ManagedChannel> opener;

    private final Map<ServerAddress, Node> nodes = new LinkedHashMap<>();

    private volatile Node current;
    private volatile boolean watching;
    private volatile boolean clustered;
    private volatile boolean closed;

    /** {@code opener} makes a channel to one address. */
    public LeaderChannel(List<ServerAddress> addresses, Function<ServerAddress, ManagedChannel> opener) {
        given = List.copyOf(addresses);
        this.opener = opener;
        current = new Node(given.getFirst());
        nodes.put(current.address, current);
    }

    /** Whether a cluster has answered. */
    public boolean isClustered() {
        return clustered;
    }

    /** Waits until a leader is known, or no node of a cluster can be reached, or the time is up. Returns this channel. */
    public LeaderChannel awaitLeader(Duration patience) {
        return await(Node::leads, patience);
    }

    /** As {@link #awaitLeader}, for any node that answers. */
    public LeaderChannel awaitNode(Duration patience) {
        return await(node -> node.news != null, patience);
    }

    private synchronized LeaderChannel await(Predicate<Node> wanted, Duration patience) {
        watch();
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            while (!wanted.test(current)
                    && !all().stream().allMatch(node -> node.failed)
                    && deadline - System.nanoTime() > 0)
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        return this;
    }

    @Override
    public <Q, A> ClientCall<Q, A> newCall(MethodDescriptor<Q, A> method, CallOptions options) {
        if (!watching && given.size() > 1) watch();
        ClientCall<Q, A> call = current.channel.newCall(method, options);
        if (watching) return call;
        return new ForwardingClientCall.SimpleForwardingClientCall<>(call) {
            @Override
            public void start(Listener<A> listener, Metadata request) {
                super.start(
                        new ForwardingClientCallListener.SimpleForwardingClientCallListener<>(listener) {
                            @Override
                            public void onHeaders(Metadata headers) {
                                notice(headers);
                                super.onHeaders(headers);
                            }

                            @Override
                            public void onClose(Status status, Metadata trailers) {
                                notice(trailers);
                                super.onClose(status, trailers);
                            }
                        },
                        request);
            }
        };
    }

    @Override
    public String authority() {
        return current.channel.authority();
    }

    @Override
    public void resetConnectBackoff() {
        current.channel.resetConnectBackoff();
    }

    @Override
    public ManagedChannel shutdown() {
        return shutdownNow();
    }

    @Override
    public ManagedChannel shutdownNow() {
        closed = true;
        all().forEach(node -> node.channel.shutdownNow());
        return this;
    }

    @Override
    public boolean isShutdown() {
        return closed;
    }

    @Override
    public boolean isTerminated() {
        return all().stream().allMatch(node -> node.channel.isTerminated());
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        long deadline = System.nanoTime() + unit.toNanos(timeout);
        for (Node node : all()) node.channel.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        return isTerminated();
    }

    private synchronized List<Node> all() {
        return List.copyOf(nodes.values());
    }

    private void notice(Metadata answer) {
        if (!answer.containsKey(CLUSTER)) return;
        clustered = true;
        watch();
    }

    private synchronized void watch() {
        if (watching) return;
        watching = true;
        current.connectAfter(Duration.ZERO);
        given.forEach(this::add);
    }

    private void add(ServerAddress address) {
        if (closed || nodes.containsKey(address) || nodes.size() >= MAX_NODES) return;
        Node node = new Node(address);
        nodes.put(address, node);
        node.connectAfter(Duration.ZERO);
    }

    /** {@code news} is null when a node's stream has ended. */
    private void heard(Node from, @Nullable LeaderNews news) {
        List<Node> dropped = new ArrayList<>();
        synchronized (this) {
            if (!from.equals(nodes.get(from.address))) return;
            from.news = news;
            from.failed = news == null;
            if (news != null) {
                clustered = true;
                List<ServerAddress> named =
                        news.getNodesList().stream().map(ServerAddress::parse).toList();
                named.forEach(this::add);
                for (Node node : nodes.values()) {
                    if (news.getLeading()
                            && node.failed
                            && !named.contains(node.address)
                            && !given.contains(node.address)) dropped.add(node);
                }
            }
            Node old = current;
            for (Node node : nodes.values()) {
                if (node.rank() > current.rank()) current = node;
            }
            dropped.remove(current);
            dropped.forEach(node -> nodes.remove(node.address));
            // It has not noticed that it is deposed, so it may not answer at all.
            if (!old.equals(current) && (old.leads() || (old.news == null && !old.failed)) && current.leads()) {
                dropped.add(old);
                nodes.remove(old.address);
                add(old.address);
            }
            notifyAll();
        }
        dropped.forEach(node -> node.channel.shutdownNow());
    }

    /** One address, and what its node said last. */
    private final class Node implements StreamObserver<LeaderNews> {
        final ServerAddress address;
        final ManagedChannel channel;
        volatile @Nullable LeaderNews news;
        volatile boolean failed;

        Node(ServerAddress address) {
            this.address = address;
            channel = opener.apply(address);
        }

        boolean leads() {
            return news instanceof LeaderNews last && last.getLeading();
        }

        /** The latest leader, or else a node that can say why there is none. */
        long rank() {
            return news instanceof LeaderNews last ? (last.getLeading() ? 2 + last.getTerm() : 1) : failed ? -1 : 0;
        }

        void connectAfter(Duration pause) {
            Thread.startVirtualThread(() -> {
                Uninterruptibles.sleepUninterruptibly(pause);
                if (channel.isShutdown()) return;
                try {
                    channel.resetConnectBackoff();
                    ClusterServiceGrpc.newStub(channel).watchLeader(Empty.getDefaultInstance(), this);
                } catch (RuntimeException e) {
                    onError(e);
                }
            });
        }

        @Override
        public void onNext(LeaderNews next) {
            heard(this, next);
        }

        @Override
        public void onCompleted() {
            onError(Status.UNAVAILABLE.asRuntimeException());
        }

        @Override
        public void onError(Throwable failure) {
            heard(this, null);
            Status.Code code = Status.fromThrowable(failure).getCode();
            // A single server stays one, and asking again would only fill its log with refusals.
            if (!clustered && given.size() == 1) return;
            connectAfter(code == Status.Code.UNAVAILABLE ? RECONNECT : RECONNECT.multipliedBy(20));
        }
    }
}
