package dev.chunkyard.node;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.cluster.GroupCopy;
import dev.chunkyard.cluster.NodeFolders;
import dev.chunkyard.cluster.OpenWorlds;
import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.Greeting;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.peer.Company;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.raft.PeerPort;
import dev.chunkyard.raft.Tenure;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.ratis.grpc.GrpcUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node of a cluster: it runs its copies of groups, hears from the other nodes, and tells clients what it leads. */
public final class Node implements Closeable {
    /** A group whose calls this node takes, and where clients reach its followers. */
    public record Led(int firstSlot, int endSlot, long term, List<String> readers) {}

    /** What this node leads, and where clients reach the nodes that it knows of. */
    public record Lead(List<Led> groups, List<String> addresses) {}

    private static final Duration GREETINGS = Duration.ofMillis(400);

    /** Each node greets each other, so a cluster of many does that only in every third round while all is well. */
    private static final int CALM_ROUNDS = 3;

    private static final Duration STEP = Duration.ofMillis(200);
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    private final ScheduledExecutorService duties = Executors.newScheduledThreadPool(
            4, Thread.ofPlatform().daemon().name("chunkyard-node-", 0).factory());
    private final CompletableFuture<Boolean> firstReady = new CompletableFuture<>();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final ExecutorService measurer = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().name("chunkyard-measure").factory());
    private final AtomicLong rounds = new AtomicLong();
    private final PeerPort port = new PeerPort();
    private final DiskUse disk = new DiskUse();
    private final NodeSettings settings;
    private final NodeFolders folders;
    private final Peers peers;
    private final Closeable lock;
    private final Copies copies;
    private final Coordinator coordinator;
    private volatile Consumer<Lead> observer = _ -> {};
    private volatile Lead lead = new Lead(List.of(), List.of());
    private volatile Overview known;
    private volatile boolean drained;
    private volatile boolean listening;
    private volatile long freeBytes;
    private volatile String address = "";
    private volatile @Nullable IOException lastCheckpoint;

    /** It closes {@code peers} with itself. */
    public Node(NodeSettings settings, Peers peers, OpenWorlds.Host host, MeterRegistry registry) throws IOException {
        this.settings = settings;
        this.peers = peers;
        folders = host.folders(0);
        lock = folders.take();
        try {
            copies = new Copies(new GroupCopy.Shared(settings, peers, port, host, registry), new Owner(), disk);
        } catch (IOException | RuntimeException e) {
            try (lock;
                    port) {
                throw e;
            }
        }
        known = overview();
        coordinator = new Coordinator(settings, peers, copies.first(), () -> known, this::survey, registry);
        gauge(
                registry,
                "available",
                "1 while this node knows of a leader for every group",
                () -> overview().problem().isEmpty() ? 1 : 0);
        gauge(
                registry,
                "groups",
                "The groups that the worlds lie in",
                () -> known.groups().size());
        gauge(
                registry,
                "groups.leaderless",
                "Those of them that take no saves, as this node sees it",
                () -> known.groups().stream()
                        .filter(group -> group.leader() == null)
                        .count());
        gauge(
                registry,
                "spreading",
                "1 while groups or leaders are moving, or wait to",
                () -> spreading(known).isEmpty() ? 0 : 1);
    }

    /** {@code clientAddress} is where clients reach this node. {@code onLead} must be quick. */
    public void start(String clientAddress, Consumer<Lead> onLead) {
        address = clientAddress;
        observer = onLead;
        every(GREETINGS, () -> {
            if (rounds.incrementAndGet() % CALM_ROUNDS == 0 || !isCalm(known)) greet();
        });
        every(STEP, this::tend);
        every(GREETINGS, coordinator::step);
        measurer.execute(() -> {
            for (; !measurer.isShutdown(); LockSupport.parkNanos(GREETINGS.toNanos())) disk.measureDue(copies.all());
        });
    }

    /** Completes when the node is first level with its cluster, and fails if it is refused. */
    public CompletableFuture<?> firstReady() {
        return firstReady;
    }

    /** Fails if the node is refused. */
    public CompletableFuture<?> ended() {
        return ended;
    }

    /** Whether it belongs to the cluster, and has caught up in every group that counts on it. */
    public boolean isReady() {
        Overview last = known;
        String name = settings.self().name();
        List<GroupView> held = last.heldBy(name);
        return !copies.first().cluster().isEmpty()
                && last.node(name).filter(Overview.Row::member).isPresent()
                && (!held.isEmpty() || last.problem().isEmpty())
                && held.stream()
                        .allMatch(group -> copies.find(group.firstSlot()) instanceof GroupCopy copy && copy.isReady());
    }

    public @Nullable GroupCopy copy(int group) {
        return copies.find(group);
    }

    /** How many groups share this node's memory. */
    public int copyCount() {
        return copies.count();
    }

    public Coordinator coordinator() {
        return coordinator;
    }

    public String whyNotLeading(int slot) {
        Overview last = known;
        GroupView group = last.withSlot(slot);
        String self = "node " + settings.self().name();
        if (group.leader() instanceof String leader
                && !leader.equals(settings.self().name())
                && last.node(leader).map(Overview.Row::report).orElse(null) instanceof NodeReport report)
            return self + " does not lead " + (last.groups().size() == 1 ? "the cluster" : "group " + group.firstSlot())
                    + "; node " + leader + " does, at " + report.getAddress();
        return self + " takes no calls, since "
                + (group.leader() != null
                        ? "the leader is changing"
                        : last.cluster().isEmpty() ? last.problem() : last.problem(group));
    }

    public Lead lead() {
        return lead;
    }

    /** Asks every node afresh. */
    public Overview survey() {
        // The first round may be one that was under way.
        greet().join();
        greet().join();
        return overview();
    }

    /** What a cluster is doing to spread its groups, or waiting for. Empty once they are spread. */
    public String spreading(Overview cluster) {
        return Planner.plan(cluster).doing();
    }

    /** The first step of a planned stop. */
    public void resign() {
        drained = true;
        copies.all().forEach(GroupCopy::resign);
    }

    @Override
    public void close() throws IOException {
        try (lock;
                port) {
            duties.shutdown();
            measurer.shutdownNow();
            peers.close();
            copies.stop();
            duties.close();
            measurer.close();
            firstReady.completeExceptionally(new IOException("the node was stopped"));
            ended.complete(true);
            if (lastCheckpoint instanceof IOException failure) throw failure;
        }
    }

    private void tend() throws IOException {
        if (!listening) listen();
        Company.check(settings, peers);
        announce();
        if (!listening) return;
        try {
            freeBytes = folders.disk().usableBytes(folders.root());
            copies.tend(known);
        } catch (IOException e) {
            LOG.warn("Could not add or remove a copy of a group: {}", Reasons.of(e));
        }
    }

    /** Its own host may not have an address yet. */
    private void listen() throws IOException {
        HostAndPort own = settings.self().address();
        InetSocketAddress socket = new InetSocketAddress(own.getHost(), own.getPort());
        if (socket.isUnresolved()) return;
        try {
            port.listen(
                    socket,
                    GrpcUtil.buildSslContextForServer(settings.grpcTls()),
                    new PeerService(copies, this::greeted, () -> drained = true).definition());
        } catch (IOException e) {
            throw new IOException(
                    "cannot listen for peers on " + own + ": "
                            + Throwables.getRootCause(e).getMessage() + ". Check this node's entry in cluster.peers",
                    e);
        }
        listening = true;
        copies.start();
    }

    private synchronized void announce() {
        Overview now = overview();
        boolean removed = now.listed()
                && now.node(settings.self().name()).filter(Overview.Row::member).isEmpty();
        if (removed && !duties.isShutdown()) drained = false;
        known = now;
        if (isReady()) firstReady.complete(true);
        Map<String, String> addresses = new TreeMap<>();
        for (Overview.Row row : now.nodes()) {
            if (row.report() instanceof NodeReport report) addresses.put(row.name(), report.getAddress());
        }
        List<Led> groups = new ArrayList<>();
        for (GroupCopy copy : copies.all()) {
            if (!(copy.serving() instanceof Tenure tenure) || !(copy.worlds() instanceof OpenWorlds open)) continue;
            int first = copy.folders().number();
            List<String> readers = now.withSlot(first).level().stream()
                    .filter(name -> !name.equals(settings.self().name()))
                    .flatMap(name -> now.node(name).map(Overview.Row::report).stream())
                    .filter(report -> report.getSpreads() && !report.getDrained())
                    .map(NodeReport::getAddress)
                    .toList();
            groups.add(new Led(first, open.placement().endSlot(), tenure.term(), readers));
        }
        Lead next = new Lead(groups, List.copyOf(addresses.values()));
        if (next.equals(lead)) return;
        lead = next;
        observer.accept(next);
    }

    private boolean isCalm(Overview cluster) {
        return cluster.nodes().size() > Company.COPIES
                && cluster.nodes().stream()
                        .allMatch(row -> row.member() && row.problem().isEmpty())
                && cluster.problem().isEmpty()
                && isReady()
                && spreading(cluster).isEmpty();
    }

    @CanIgnoreReturnValue
    private CompletableFuture<?> greet() {
        NodeReport own = report();
        Greeting.Builder greeting = Greeting.newBuilder().setCluster(own.getCluster());
        Peers.copies(own)
                .filter(copy ->
                        copy.getState() == NodeReport.State.COPYING || copy.getState() == NodeReport.State.CATCHING_UP)
                .forEach(copy -> {
                    if (copy.getGroup() == 0) greeting.setHoldsLog(true);
                    else greeting.addHoldsLogs(copy.getGroup());
                });
        return peers.greet(greeting.build());
    }

    private NodeReport greeted(Greeting greeting) throws IOException {
        if (greeting.getHoldsLog()) copies.first().holdLog();
        for (int group : greeting.getHoldsLogsList()) {
            if (copies.find(group) instanceof GroupCopy copy) copy.holdLog();
        }
        NodeReport own = report();
        return own.getCluster().isEmpty()
                ? own.toBuilder().setHoldsWorlds(folders.holdsWorlds()).build()
                : own;
    }

    private Overview overview() {
        return Overview.of(settings, report(), peers);
    }

    private NodeReport report() {
        GroupCopy first = copies.first();
        NodeReport.Builder report = report(first)
                .setProtocol(PeerCalls.PROTOCOL)
                .setVersion(settings.version())
                .setSpreads(true)
                .putAllListed(settings.listedByName())
                .setAddress(address)
                .setZone(settings.zone())
                .setWantedGroups(settings.groups())
                .setFreeBytes(freeBytes);
        if (!listening)
            report.setProblem(
                    "it does not listen on " + settings.self().address() + " yet, as that host has no address");
        ClusterNodes nodes = first.cluster().isEmpty() ? ClusterNodes.getDefaultInstance() : peers.nodes();
        if (first.worlds() instanceof OpenWorlds open
                && open.placement().nodes().getVersion() > nodes.getVersion())
            nodes = open.placement().nodes();
        for (GroupCopy copy : copies.all()) {
            if (!copy.equals(first)) report.addGroups(report(copy));
        }
        NodeReport own = report.setNodes(nodes).build();
        peers.noteOwn(own);
        return own;
    }

    private NodeReport.Builder report(GroupCopy copy) {
        NodeReport.Builder report = copy.report();
        return disk.of(copy) instanceof DiskUse.Size size
                ? report.setBytes(size.bytes()).setWorlds(size.worlds())
                : report;
    }

    private void every(Duration rest, DiskAction duty) {
        var _ = duties.scheduleWithFixedDelay(
                () -> {
                    try {
                        if (!ended.isDone()) duty.run();
                    } catch (IOException | RuntimeException e) {
                        if (!duties.isShutdown()) refuse(e);
                    }
                },
                0,
                rest.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    private void refuse(Exception cause) {
        firstReady.completeExceptionally(cause);
        ended.completeExceptionally(cause);
    }

    private static void gauge(MeterRegistry registry, String name, String description, Supplier<Number> value) {
        Gauge.builder("chunkyard.cluster." + name, value)
                .description(description)
                .register(registry);
    }

    private final class Owner implements GroupCopy.Owner {
        @Override
        public boolean isDrained() {
            return drained;
        }

        @Override
        public void greet() {
            Node.this.greet().join();
        }

        @Override
        public void changed() {
            announce();
        }

        @Override
        public void arrive(int group, Path folder) throws IOException {
            copies.arrive(group, folder);
        }

        @Override
        public void failed(Exception cause) {
            if (duties.isShutdown() && cause instanceof IOException failure) lastCheckpoint = failure;
            refuse(cause);
        }
    }
}
