package dev.chunkyard.transport;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Empty;
import dev.chunkyard.v1.ClusterServiceGrpc;
import dev.chunkyard.v1.LeaderNews;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the nodes have said that they lead. It starts to ask them once a cluster has answered, or when it is told to. */
final class Routes {
    /** A group's leader. */
    record Route(Node leader, LeaderNews.Led group) {}

    private static final int MAX_NODES = 256;
    private static final Duration RECONNECT = Duration.ofMillis(250);

    private final List<ServerAddress> given;
    private final Function<ServerAddress, ManagedChannel> opener;
    private final Runnable changed;
    private final Map<ServerAddress, Node> nodes = new LinkedHashMap<>();

    /** So that shards choose different copies, and each keeps to one. */
    private final int preference = ThreadLocalRandom.current().nextInt(1 << 20);

    private volatile NavigableMap<Integer, Route> byFirstSlot = new TreeMap<>();

    /** Takes the calls that have no route: a single server, or a node that can say why there is no leader. */
    private volatile Node fallback;

    private volatile boolean watching;
    private volatile boolean clustered;
    private volatile boolean closed;

    Routes(List<ServerAddress> addresses, Function<ServerAddress, ManagedChannel> opener, Runnable changed) {
        given = List.copyOf(addresses);
        this.opener = opener;
        this.changed = changed;
        fallback = new Node(given.getFirst());
        nodes.put(fallback.address, fallback);
    }

    boolean isClustered() {
        return clustered;
    }

    boolean isClosed() {
        return closed;
    }

    void noteCluster() {
        clustered = true;
        if (!watching) watch();
    }

    @Nullable
    Route route(int slot) {
        return byFirstSlot.floorEntry(slot) instanceof Map.Entry<Integer, Route> found
                        && slot < found.getValue().group().getEndSlot()
                ? found.getValue()
                : null;
    }

    Node fallback() {
        if (!watching && given.size() > 1) watch();
        return fallback;
    }

    Node leader(int slot) {
        return route(slot) instanceof Route route ? route.leader() : fallback();
    }

    Node anyCopy(int slot) {
        if (!(route(slot) instanceof Route route)) return fallback();
        int choice = (preference + slot) % (route.group().getReadersCount() + 1);
        return choice > 0 && find(route.group().getReaders(choice - 1)) instanceof Node reader && reader.news != null
                ? reader
                : route.leader();
    }

    /** Whether a node may be frozen or cut off, as others see it, so that a call to it could wait for ever. */
    boolean isPassedOver(Node node, int slot, boolean asReader) {
        if (!(route(slot) instanceof Route route) || route.leader().equals(node)) return false;
        if (asReader) return !route.group().getReadersList().contains(node.address.toString());
        return node.news instanceof LeaderNews news
                ? led(news).stream().anyMatch(own -> own.getFirstSlot() <= slot && slot < own.getEndSlot())
                : !node.failed;
    }

    /** Waits until a group has a leader, or a node answers if that will do, or none can be reached, or the time is up. */
    synchronized void await(boolean leader, Duration patience) {
        watch();
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            while ((leader ? byFirstSlot.isEmpty() : fallback.news == null)
                    && !nodes.values().stream().allMatch(node -> node.failed)
                    && deadline - System.nanoTime() > 0)
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    synchronized List<ManagedChannel> channels() {
        return nodes.values().stream().map(node -> node.channel).toList();
    }

    void close() {
        closed = true;
        channels().forEach(ManagedChannel::shutdownNow);
    }

    private synchronized @Nullable Node find(String address) {
        return nodes.get(ServerAddress.parse(address));
    }

    private synchronized void watch() {
        if (watching) return;
        watching = true;
        fallback.connectAfter(Duration.ZERO);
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
            NavigableMap<Integer, Route> next = new TreeMap<>();
            for (Node node : nodes.values()) {
                if (node.rank() > fallback.rank()) fallback = node;
                if (node.news == null) continue;
                for (LeaderNews.Led group : led(node.news)) {
                    next.merge(
                            group.getFirstSlot(),
                            new Route(node, group),
                            (one, other) ->
                                    other.group().getTerm() > one.group().getTerm() ? other : one);
                }
            }
            byFirstSlot = next;
            dropped.remove(fallback);
            dropped.forEach(node -> nodes.remove(node.address));
            notifyAll();
        }
        dropped.forEach(node -> node.channel.shutdownNow());
        changed.run();
    }

    /** A node that is not upgraded yet names no groups. */
    private static List<LeaderNews.Led> led(LeaderNews news) {
        if (!news.getLeading() || news.getGroupsCount() > 0) return news.getGroupsList();
        return List.of(LeaderNews.Led.newBuilder()
                .setEndSlot(Slots.COUNT)
                .setTerm(news.getTerm())
                .build());
    }

    /** One address, and what its node said last. */
    final class Node implements StreamObserver<LeaderNews> {
        final ManagedChannel channel;
        private final ServerAddress address;
        private volatile @Nullable LeaderNews news;
        private volatile boolean failed;

        private Node(ServerAddress address) {
            this.address = address;
            channel = opener.apply(address);
        }

        /** The latest leader of the first group, or else any node that answers. */
        private long rank() {
            return news instanceof LeaderNews last ? (last.getLeading() ? 2 + last.getTerm() : 1) : failed ? -1 : 0;
        }

        private void connectAfter(Duration pause) {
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
