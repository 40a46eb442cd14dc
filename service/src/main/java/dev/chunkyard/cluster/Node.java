package dev.chunkyard.cluster;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Empty;
import dev.chunkyard.command.Greeting;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.command.PeerOrder;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.raft.Consensus;
import dev.chunkyard.raft.PeerPort;
import dev.chunkyard.raft.Tenure;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.ratis.grpc.GrpcUtil;
import org.apache.ratis.thirdparty.io.grpc.Server;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyServerBuilder;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One node of a cluster. Its thread takes turns between getting the data that a member needs and running as one. After a
 * failure it replays its own log, and if that fails too, it copies another node.
 */
public final class Node implements Closeable {
    /** Whether this node takes calls, and where clients reach the nodes that it knows of. */
    public record Lead(boolean leading, long term, List<String> addresses) {}

    private static final Duration RETRY = Duration.ofMillis(200);
    private static final Duration GREETINGS = Duration.ofMillis(400);
    private static final long SOUND_RUN_NANOS = Duration.ofMinutes(1).toNanos();
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    private final Thread thread = Thread.ofPlatform().name("chunkyard-node").unstarted(this::run);
    private final ScheduledExecutorService greeter = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().name("chunkyard-greet").factory());
    private final CountDownLatch closing = new CountDownLatch(1);
    private final CompletableFuture<Boolean> firstReady = new CompletableFuture<>();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final NodeSettings settings;
    private final NodeFolders folders;
    private final OpenWorlds.Host host;
    private final MeterRegistry registry;
    private final Closeable lock;
    private final Identity identity;
    private final Peers peers;
    private final Entrance entrance;
    private final ServerServiceDefinition service;
    private final Counter failures;
    private volatile Consumer<Lead> observer = _ -> {};
    private volatile Lead lead = new Lead(false, 0, List.of());
    private volatile @Nullable Member member;
    private volatile boolean drained;
    private volatile String problem = "";
    private volatile String address = "";
    private volatile @Nullable IOException lastCheckpoint;

    public Node(NodeSettings settings, NodeFolders folders, OpenWorlds.Host host, MeterRegistry registry)
            throws IOException {
        this.settings = settings;
        this.folders = folders;
        this.host = host;
        this.registry = registry;
        lock = folders.take();
        try {
            identity = new Identity(folders, settings.self().name());
        } catch (IOException | RuntimeException e) {
            try (lock) {
                throw e;
            }
        }
        peers = new Peers(settings);
        entrance = new Entrance(
                settings, folders, identity, peers, new CopyTarget(settings, folders, identity, peers, registry), host);
        service = ServerServiceDefinition.builder(PeerCalls.SERVICE)
                .addMethod(PeerCalls.GREET, PeerCalls.serve(this::greeted))
                .addMethod(PeerCalls.ORDER, PeerCalls.serve(this::obey))
                .addMethod(
                        PeerCalls.COPY,
                        PeerCalls.serve(
                                request -> open(request.getCluster()).copies().next(request)))
                .addMethod(
                        PeerCalls.CHUNK,
                        PeerCalls.serve(request -> running()
                                .repairs()
                                .answerChunk(open(request.getCluster()).worlds(), request)))
                .addMethod(
                        PeerCalls.REGION,
                        PeerCalls.serve(request -> running()
                                .repairs()
                                .answerRegion(open(request.getCluster()).worlds(), request)))
                .build();

        failures = Counter.builder("chunkyard.cluster.failures")
                .description("Times that this node could not follow the log, and started over")
                .register(registry);
        gauge("leader", "1 while this node leads and takes calls", () -> isLeading() ? 1 : 0);
        gauge(
                "available",
                "1 while this node knows of a leader that takes calls",
                () -> overview().problem().isEmpty() ? 1 : 0);
        gauge("term", "Raft's term, which rises with each election", () -> report().getTerm());
        gauge("applied.entry", "The last entry of the log that this node has applied", () -> report().getApplied());
        gauge("members", "Nodes that count towards a majority", () -> report().getMembersCount());
        gauge(
                "members.reachable",
                "Those of them that this node hears from, itself included",
                () -> overview().reachable());
        gauge(
                "lag.entries",
                "Committed entries that this node has not applied",
                () -> overview().nodes().stream()
                        .filter(row -> row.name().equals(settings.self().name()))
                        .mapToLong(Overview.Row::lag)
                        .sum());
    }

    /** {@code clientAddress} is where clients reach this node. {@code onLead} must be quick. */
    public void start(String clientAddress, Consumer<Lead> onLead) {
        address = clientAddress;
        observer = onLead;
        var _ = greeter.scheduleWithFixedDelay(this::greet, 0, GREETINGS.toMillis(), TimeUnit.MILLISECONDS);
        thread.start();
    }

    /** Completes when the node is first level with its cluster, and fails if it is refused. */
    public CompletableFuture<?> firstReady() {
        return firstReady;
    }

    /** Fails if the node is refused. */
    public CompletableFuture<?> ended() {
        return ended;
    }

    public boolean isReady() {
        return member instanceof Member running && running.hasCaughtUp();
    }

    public boolean isLeading() {
        return member instanceof Member running && running.serving() != null;
    }

    /** Returns only if this node leads, and no other can have answered a save before this call. */
    public void confirmLeading() throws IOException {
        if (!(member instanceof Member running && running.serving() instanceof Tenure tenure))
            throw new IOException(whyNotLeading());
        tenure.confirm();
    }

    public String whyNotLeading() {
        String self = "node " + settings.self().name();
        return peers.leader(identity.cluster())
                .filter(leader -> leader.report().getState() == NodeReport.State.LEADING)
                .map(leader -> self + " does not lead the cluster; node "
                        + leader.report().getName() + " does, at "
                        + leader.report().getAddress())
                .orElseGet(() -> self + " takes no calls, since "
                        + Objects.requireNonNullElse(
                                Strings.emptyToNull(overview().problem()), "the leader is changing"));
    }

    public Lead lead() {
        return lead;
    }

    /** Asks every node afresh. */
    public Overview survey() {
        greet().join();
        return overview();
    }

    /** Has a node that is running and waiting fetch the worlds, and then ask to be admitted. */
    public void add(Peer peer) throws IOException {
        if (settings.tls() == null && !peer.isLoopback())
            throw Refusal.precondition("nodes beyond loopback need mutual TLS; see cluster.tls.certificate");
        for (var known : report().getMembersMap().entrySet()) {
            if (Peer.nameOf(known.getKey()).equals(peer.name())
                    || known.getValue().equals(peer.address().toString()))
                throw new Refusal(
                        Refusal.Kind.EXISTS,
                        Peer.nameOf(known.getKey()) + "=" + known.getValue() + " is a member already");
        }
        Peers.Heard heard = peers.greet(peer.address().toString(), Greeting.getDefaultInstance());
        if (!(heard.report() instanceof NodeReport report))
            throw Refusal.precondition("node " + peer + " cannot be reached (" + heard.problem() + "); start it first");
        if (Entrance.mismatch(report, identity.cluster()) instanceof String cause)
            throw Refusal.precondition("node " + peer + " " + cause);
        if (!report.getName().equals(peer.name())
                || !peer.address().toString().equals(report.getListedMap().get(peer.name())))
            throw Refusal.precondition("that node calls itself " + report.getName() + "="
                    + report.getListedMap().get(report.getName()));
        order(peer.address().toString(), PeerOrder.newBuilder().setInvite(peer.name()));
    }

    public void remove(String name) throws IOException {
        Consensus consensus = consensus();
        Consensus.Members members = consensus.members();
        Map<String, String> rest = new TreeMap<>(members.addresses());
        if (!rest.keySet().removeIf(id -> Peer.nameOf(id).equals(name))) throw noMember(name);
        long reachable = survey().nodes().stream()
                .filter(row -> row.counts() && !row.name().equals(name))
                .count();
        if (reachable <= rest.size() / 2)
            throw Refusal.precondition(
                    "without node " + name + " no majority would be left; see `chunkyard cluster status`");
        if (name.equals(settings.self().name())) {
            drain(name);
            throw new IOException("node " + name + " is handing the lead over first");
        }
        consensus.changeMembers(members, rest);
        LOG.info("Removed node {} from the cluster", name);
    }

    public void drain(String name) throws IOException {
        Overview now = survey();
        Overview.Row row = now.nodes().stream()
                .filter(one -> one.name().equals(name))
                .findAny()
                .orElseThrow(() -> noMember(name));
        if (now.nodes().stream()
                .noneMatch(other -> !other.equals(row)
                        && other.counts()
                        && !requireNonNull(other.report()).getDrained()))
            throw Refusal.precondition("no other node could lead; see `chunkyard cluster status`");
        order(row.peerAddress(), PeerOrder.newBuilder().setDrain(true));
    }

    /** The first step of a planned stop. */
    public void resign() {
        drained = true;
        if (member instanceof Member running) running.resign();
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            closing.countDown();
            greeter.close();
            peers.close();
            if (member instanceof Member running) running.stop();
            Futures.join(thread);
            if (lastCheckpoint instanceof IOException failure) throw failure;
        }
    }

    private void run() {
        try {
            int failed = 0;
            Duration pause = Duration.ZERO;
            for (boolean copy = false; prepare(copy, pause); ) {
                long start = System.nanoTime();
                Member next = new Member(settings, folders, identity, peers, service, () -> drained, registry);
                member = next;
                if (closing.getCount() == 0) break;
                Member.Ending ending = next.run(host, this::stepped);
                problem = next.problem();
                member = null;
                stepped();
                if (next.wasLevel() && System.nanoTime() - start > SOUND_RUN_NANOS) failed = 0;
                pause = Duration.ZERO;
                if (ending == Member.Ending.FAILED) {
                    failures.increment();
                    pause = RETRY.multipliedBy(1L << Math.min(failed++, 7));
                }
                if (ending == Member.Ending.REMOVED) {
                    LOG.warn("This node is no longer a member of the cluster");
                    identity.renew();
                    drained = false;
                }
                copy = ending == Member.Ending.BEHIND || (ending == Member.Ending.FAILED && failed % 2 == 0);
            }
            firstReady.completeExceptionally(new IOException("the node was stopped"));
            ended.complete(true);
        } catch (IOException | RuntimeException e) {
            member = null;
            if (closing.getCount() == 0 && e instanceof IOException failure) lastCheckpoint = failure;
            firstReady.completeExceptionally(e);
            ended.completeExceptionally(e);
        }
    }

    /** False if the node is stopping. A member that gets no copy goes on without, since the others may need its vote. */
    private boolean prepare(boolean copy, Duration pause) throws IOException {
        if (closing.getCount() == 0) return false;
        Closeable listener = listen();
        try {
            // Meanwhile the others can ask what is wrong.
            rest(pause);
            for (; closing.getCount() > 0; rest(RETRY)) {
                if (listener == null) listener = listen();
                if (listener == null) continue;
                try {
                    boolean isMember = entrance.isMember();
                    if (!isMember || copy) greet().join();
                    if (!isMember) entrance.enter();
                    else if (copy) {
                        copy = false;
                        entrance.copy();
                    }
                    return true;
                } catch (IOException | Refusal e) {
                    note(e instanceof IOException io ? Reasons.of(io) : String.valueOf(e.getMessage()));
                }
                stepped();
            }
            return false;
        } finally {
            if (listener != null) listener.close();
        }
    }

    /** Answers the other nodes while Ratis, which otherwise has the port, is not running. Null if the name is not known yet. */
    private @Nullable Closeable listen() throws IOException {
        HostAndPort own = settings.self().address();
        InetSocketAddress socket = new InetSocketAddress(own.getHost(), own.getPort());
        if (socket.isUnresolved()) {
            note("its own host " + own.getHost() + " has no address");
            return null;
        }
        PeerPort port = new PeerPort();
        NettyServerBuilder builder =
                port.use(NettyServerBuilder.forAddress(socket)).addService(service);
        if (GrpcUtil.buildSslContextForServer(settings.grpcTls()) instanceof SslContext tls) builder.sslContext(tls);
        try {
            Server server = builder.build().start();
            return () -> port.close(() -> {
                try {
                    server.shutdownNow().awaitTermination();
                } catch (InterruptedException _) {
                    throw new InterruptedIOException();
                }
            });
        } catch (IOException e) {
            port.close(() -> {});
            throw new IOException(
                    "cannot listen for peers on " + own + ": "
                            + Throwables.getRootCause(e).getMessage() + ". Check this node's entry in cluster.peers",
                    e);
        }
    }

    private void note(String reason) {
        if (!reason.equals(problem) && closing.getCount() > 0) LOG.info("Waiting: {}", reason);
        problem = reason;
    }

    private void rest(Duration time) {
        var _ = Uninterruptibles.awaitUninterruptibly(closing, time);
    }

    private void stepped() {
        entrance.checkCompany();
        if (isReady()) firstReady.complete(true);
        Tenure tenure = member instanceof Member running ? running.serving() : null;
        List<String> addresses = Stream.concat(
                        Stream.of(address),
                        peers.of(identity.cluster()).stream()
                                .map(one -> one.report().getAddress()))
                .sorted()
                .toList();
        Lead now = new Lead(tenure != null, tenure == null ? 0 : tenure.term(), addresses);
        if (now.equals(lead)) return;
        lead = now;
        observer.accept(now);
    }

    @CanIgnoreReturnValue
    private CompletableFuture<?> greet() {
        NodeReport own = report();
        Greeting greeting = Greeting.newBuilder()
                .setCluster(own.getCluster())
                .setHoldsLog(
                        own.getState() == NodeReport.State.COPYING || own.getState() == NodeReport.State.CATCHING_UP)
                .build();
        return peers.greet(greeting, own.getMembersMap().values());
    }

    private Overview overview() {
        return Overview.of(settings, report(), peers);
    }

    private NodeReport report() {
        Identity.Stored self = identity.get();
        NodeReport.Builder report = NodeReport.newBuilder()
                .setProtocol(PeerCalls.PROTOCOL)
                .setVersion(settings.version())
                .setName(settings.self().name())
                .setMember(self.member())
                .setCluster(Objects.toString(self.cluster(), ""))
                .putAllListed(settings.listedByName())
                .setAddress(address)
                .setDrained(drained)
                .setAwaited(self.awaited());
        if (member instanceof Member running) running.describe(report);
        else if (entrance.isCopying()) report.setState(NodeReport.State.COPYING);
        else report.setProblem(problem);
        return report.build();
    }

    private NodeReport greeted(Greeting greeting) throws IOException {
        if (greeting.getHoldsLog() && member instanceof Member running) running.holdLog();
        NodeReport own = report();
        return own.getCluster().isEmpty()
                ? own.toBuilder().setHoldsWorlds(folders.holdsWorlds()).build()
                : own;
    }

    private void order(String to, PeerOrder.Builder order) throws IOException {
        peers.call(to, PeerCalls.ORDER, order.setCluster(identity.cluster()).build(), Duration.ofSeconds(5));
    }

    private Empty obey(PeerOrder order) throws IOException {
        if (!order.hasInvite() || !identity.cluster().isEmpty()) checkCluster(order.getCluster());
        switch (order.getKindCase()) {
            case INVITE -> entrance.invite();
            case DRAIN -> drained = true;
            case ADMIT -> admit(order.getAdmit());
            case KIND_NOT_SET -> throw new IOException("that needs a newer Chunkyard");
        }
        return Empty.getDefaultInstance();
    }

    /** A new member takes the place of the one that had its name. */
    private void admit(PeerOrder.Admit next) throws IOException {
        Consensus consensus = consensus();
        Consensus.Members members = consensus.members();
        Map<String, String> after = new TreeMap<>(members.addresses());
        after.keySet().removeIf(id -> Peer.nameOf(id).equals(Peer.nameOf(next.getMember())));
        after.put(next.getMember(), next.getAddress());
        consensus.changeMembers(members, after);
        LOG.info("Node {} has joined the cluster", Peer.nameOf(next.getMember()));
    }

    private Member running() throws IOException {
        if (member instanceof Member running) return running;
        throw new IOException("it is not running as a member");
    }

    private Consensus consensus() throws IOException {
        if (running().consensus() instanceof Consensus consensus) return consensus;
        throw new IOException("its log is not running");
    }

    private Member.Open open(String cluster) throws IOException {
        checkCluster(cluster);
        if (running().open() instanceof Member.Open parts) return parts;
        throw new IOException("its worlds are not open");
    }

    private void checkCluster(String cluster) throws IOException {
        if (!cluster.equals(identity.cluster())) throw new IOException("it belongs to another cluster");
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder("chunkyard.cluster." + name, value)
                .description(description)
                .register(registry);
    }

    private static Refusal noMember(String name) {
        return Refusal.notFound("the cluster has no node " + Names.quote(name));
    }
}
