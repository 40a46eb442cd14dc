package dev.chunkyard.cluster;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.command.PeerOrder;
import dev.chunkyard.command.RelightArea;
import dev.chunkyard.command.SplitGroup;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.raft.Consensus;
import dev.chunkyard.raft.PeerPort;
import dev.chunkyard.raft.RaftFiles;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.raft.Tenure;
import dev.chunkyard.schedule.Futures;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of a node as a member of a group, from opening its log until it stops or cannot follow. A node that cannot follow ends the
 * run as a power cut would, so what it lacks is never hidden under a checkpoint.
 */
final class Member implements RatisLog.Listener {
    /** Why a run ended. */
    enum Ending {
        STOPPED,
        BEHIND,
        FAILED,
        REMOVED
    }

    /** The parts that exist once the log is replayed. */
    record Open(OpenWorlds worlds, Succession succession, CopySource copies) {}

    private static final Duration STEP = Duration.ofMillis(100);

    /** Once it is level, Ratis wakes it for whatever is urgent. A node has a dozen members, and each look costs. */
    private static final Duration SETTLED_STEP = Duration.ofMillis(400);

    private static final long TIDY_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long HOLD_NANOS = Duration.ofSeconds(10).toNanos();

    /** After this many election timeouts, a leader that applies nothing makes way. */
    private static final int STALL_TIMEOUTS = 20;

    private static final Logger LOG = LoggerFactory.getLogger(Member.class);

    private final Semaphore wake = new Semaphore(0);
    private final CompletableFuture<Ending> ending = new CompletableFuture<>();
    private final CompletableFuture<Open> opened = new CompletableFuture<>();
    private final NodeSettings settings;
    private final NodeFolders folders;
    private final Identity identity;
    private final Peers peers;
    private final RaftFiles files;
    private final RatisLog log;
    private final PeerRepairs repairs;
    private final Relights relights;
    private final BooleanSupplier drained;
    private CompletableFuture<?> admission = CompletableFuture.completedFuture(true);
    private long tidiedNanos = System.nanoTime();
    private long progressNanos = System.nanoTime();
    private long lastApplied;
    private Set<String> present = Set.of();
    private volatile long heldUntilNanos = System.nanoTime() + HOLD_NANOS / 5;
    private final AtomicReference<@Nullable PeerOrder> order = new AtomicReference<>();
    private volatile boolean stopping;
    private volatile boolean caughtUp;
    private volatile String problem = "";
    private volatile String diskProblem = "";

    Member(
            NodeSettings settings,
            NodeFolders folders,
            Identity identity,
            Peers peers,
            PeerPort port,
            BooleanSupplier drained,
            MeterRegistry registry) {
        this.settings = settings;
        this.folders = folders;
        this.identity = identity;
        this.peers = peers;
        this.drained = drained;
        Volume volume = new Volume(folders.disk());
        files = folders.raft(volume, UUID.fromString(identity.cluster()));
        Consensus.Setup setup = new Consensus.Setup(
                identity.get().member(),
                settings.self().address(),
                settings.grpcTls(),
                port,
                Objects.requireNonNullElse(
                        identity.get().founders(),
                        Map.of(
                                identity.get().member(),
                                settings.self().address().toString())),
                settings.electionTimeout(),
                settings.keptBytes());
        log = new RatisLog(setup, volume, files, this, registry);
        repairs = new PeerRepairs(folders.number(), identity, peers, log);
        relights = new Relights(volume, folders.relights(), log, ending::isDone);
    }

    /**
     * Runs until it ends, and closes the worlds.
     *
     * @param stepped is called after each look at the state
     * @throws IOException if the last checkpoint of a planned stop failed
     */
    Ending run(OpenWorlds.Host host, Runnable stepped) throws IOException {
        Thread opener = Thread.ofPlatform().name("chunkyard-open").start(() -> open(host));
        try {
            while (!ending.isDone()) {
                step();
                stepped.run();
                var _ = Uninterruptibles.tryAcquireUninterruptibly(wake, caughtUp && !stopping ? SETTLED_STEP : STEP);
                wake.drainPermits();
            }
        } catch (ConfigException refusal) {
            throw refusal;
        } catch (IOException | RuntimeException e) {
            failed(e);
        } finally {
            end(Ending.FAILED);
            Futures.join(opener);
            close();
        }
        return ending.join();
    }

    /** Has the lead handed over. The worlds stay open for the calls under way. */
    void resign() {
        stopping = true;
        changed();
        for (int i = 0;
                i < 400
                        && !ending.isDone()
                        && consensus() instanceof Consensus running
                        && running.isElected()
                        && successor("") != null;
                i++) LockSupport.parkNanos(5_000_000);
    }

    void stop() {
        end(Ending.STOPPED);
    }

    /** Has it hand the lead over or split, at its next step. If it no longer leads then, the order lapses. */
    void obey(PeerOrder next) {
        order.set(next);
        changed();
    }

    /** Returns once the folders have caught up with the entries that are applied. */
    void awaitFolders() {
        log.awaitFolders();
    }

    void holdLog() {
        heldUntilNanos = System.nanoTime() + HOLD_NANOS;
    }

    @Nullable
    Open open() {
        return ending.isDone() ? null : opened.getNow(null);
    }

    @Nullable
    Consensus consensus() {
        return ending.isDone() ? null : log.consensus();
    }

    @Nullable
    Tenure serving() {
        return open() instanceof Open parts ? parts.succession().serving() : null;
    }

    PeerRepairs repairs() {
        return repairs;
    }

    /** Whether it has been level with a leader during this run. */
    boolean hasCaughtUp() {
        return caughtUp && !ending.isDone();
    }

    /** As {@link #hasCaughtUp}, also after the run has ended. */
    boolean wasLevel() {
        return caughtUp;
    }

    String problem() {
        return problem;
    }

    void describe(NodeReport.Builder report) {
        report.setState(NodeReport.State.CATCHING_UP)
                .setProblem(problem.isEmpty() ? diskProblem : problem)
                .setApplied(log.appliedEntry())
                .setOpen(open() != null && log.appliedEntry() >= 0);
        if (open() instanceof Open parts)
            report.setEndSlot(parts.worlds().placement().endSlot())
                    .setBusy(parts.worlds().hasJobs().getAsBoolean());
        if (!(consensus() instanceof Consensus running)) return;
        Consensus.Members members = running.members();
        report.setTerm(running.term())
                .setElected(running.isElected())
                .setCommitted(running.committed())
                .putAllMembers(members.addresses())
                .setMembersIndex(members.index());
        if (serving() != null) report.setState(NodeReport.State.LEADING);
        else if (!running.knowsLeader() && identity.get().admittedAt() >= 0)
            report.setState(NodeReport.State.NO_LEADER);
        else if (caughtUp) report.setState(NodeReport.State.FOLLOWING);
    }

    @Override
    public void changed() {
        wake.release();
    }

    @Override
    public void fellBehind() {
        if (end(Ending.BEHIND)) LOG.warn("The leader no longer has the log that this node lacks");
    }

    @Override
    public void failed(Exception cause) {
        if (ending.isDone()) return;
        problem = "it stopped following: " + (cause instanceof IOException io ? Reasons.of(io) : cause.toString());
        if (end(Ending.FAILED))
            LOG.error("This node cannot follow the cluster, and serves nothing until it has mended itself", cause);
    }

    @Override
    public void relight(long entry, RelightArea area) throws IOException {
        relights.follow(entry, area);
    }

    @Override
    public void awaitRoom() {
        while (open() instanceof Open parts && !parts.worlds().backpressure().awaitCheckpoint(STEP)) {}
    }

    @CanIgnoreReturnValue
    private boolean end(Ending why) {
        boolean first = ending.complete(why);
        log.halt();
        changed();
        return first;
    }

    private void open(OpenWorlds.Host host) {
        try {
            OpenWorlds worlds = host.open(folders, log, what -> failed(new IOException(what)), repairs, relights);
            relights.start(worlds);
            opened.complete(new Open(
                    worlds,
                    new Succession(log, worlds, this::changed),
                    new CopySource(folders, identity, files, log, worlds)));
            changed();
        } catch (IOException | RuntimeException e) {
            failed(e);
        }
    }

    private void close() throws IOException {
        if (!(opened.getNow(null) instanceof Open parts)) return;
        OpenWorlds worlds = parts.worlds();
        boolean planned = ending.join() == Ending.STOPPED;
        if (!planned) worlds.volume().halt("this node is starting over");
        parts.succession().stop();
        parts.copies().close();
        try {
            worlds.parts().close();
        } catch (IOException | RuntimeException e) {
            if (planned) throw e;
        }
    }

    private void step() throws IOException {
        if (!(log.consensus() instanceof Consensus consensus)) return;
        Identity.Stored self = identity.get();
        NodeReport leader = peers.leader(identity.cluster(), folders.number())
                .map(Peers.Seen::report)
                .orElse(null);
        if (leader != null
                && self.admittedAt() >= 0
                && leader.getMembersIndex() > self.admittedAt()
                && leader.getCommitted() >= leader.getMembersIndex()
                && !leader.containsMembers(self.member())) {
            end(Ending.REMOVED);
            return;
        }
        if (!consensus.isRunning()) throw new IOException("Ratis has stopped");
        reconnectToReturned(consensus);
        Consensus.Members members = consensus.members();
        boolean listed = members.addresses().containsKey(self.member());
        // Before it is open: after a restart in the middle of its admission, no leader settles its log until it asks
        // again.
        if (self.admittedAt() < 0
                && admission.isDone()
                && (!listed || (leader != null && !leader.containsMembers(self.member()))))
            admission = CompletableFuture.runAsync(this::askToBeAdmitted, Thread::startVirtualThread);
        if (!(open() instanceof Open parts)) return;
        parts.worlds().volume().checkWritable();
        checkDisk(parts.worlds());
        if (listed && members.index() >= 0 && members.index() <= log.appliedEntry()) {
            identity.noteMembers(
                    self.admittedAt() >= 0 ? self.admittedAt() : members.index(),
                    members.addresses().size() >= self.awaited() ? 0 : self.awaited());
        }

        if (identity.get().admittedAt() < 0 || identity.get().awaited() > 0) return;

        leadOrMakeWay(consensus, parts.succession());
        if (serving() != null || (leader != null && log.appliedEntry() >= leader.getCommitted())) {
            caughtUp = true;
            problem = "";
        }
        if (System.nanoTime() - tidiedNanos < TIDY_NANOS) return;
        tidiedNanos = System.nanoTime();
        log.trim(tidiedNanos - heldUntilNanos < 0);
        parts.copies().dropAbandoned();
    }

    private void reconnectToReturned(Consensus consensus) {
        Set<String> before = present;
        present = peers.of(identity.cluster(), folders.number()).stream()
                .map(Peers.Seen::report)
                .filter(other -> other.getMembersCount() > 0)
                .map(NodeReport::getMember)
                .collect(Collectors.toSet());
        Sets.difference(present, before).forEach(consensus::reconnect);
    }

    private void checkDisk(OpenWorlds worlds) {
        try {
            worlds.backpressure().checkDisk();
            diskProblem = "";
        } catch (IOException e) {
            diskProblem = Reasons.of(e);
        }
    }

    /** Raft keeps a leader for as long as it sends heartbeats, whether or not it can take a save. */
    private void leadOrMakeWay(Consensus consensus, Succession succession) {
        boolean stalled = isStalled(consensus), elected = consensus.isElected();
        PeerOrder told = Objects.requireNonNullElse(order.getAndSet(null), PeerOrder.getDefaultInstance());
        if (told.hasSplit()) split(consensus, succession, told.getSplit());
        boolean leaving = stalled || (elected && told.hasLead()) || (elected && (stopping || drained.getAsBoolean()));
        if ((leaving || (elected && !diskProblem.isEmpty()))
                && successor(told.getLead()) instanceof NodeReport next
                && (leaving || next.getProblem().isEmpty())) {
            if (stalled) LOG.warn("This node leads but has stopped applying its log, so it makes way. Check its disk");
            // Ratis lets a leader name its successor only once it has applied its first entry.
            succession.handOver(consensus, elected ? next.getMember() : null);
        } else {
            succession.step(consensus);
        }
    }

    private void split(Consensus consensus, Succession succession, int at) {
        if (succession.serving() == null
                || !(open() instanceof Open parts)
                || at <= folders.number()
                || at >= parts.worlds().placement().endSlot()) return;
        SplitGroup.Builder split = SplitGroup.newBuilder().setAt(at).setFamily(new SecureRandom().nextInt() | 1);
        consensus
                .members()
                .addresses()
                .forEach((member, address) -> split.putFounders(Identity.heir(member, at), address));
        LOG.info("Splitting group {} off group {}", at, folders.number());
        succession.pauseFor(Command.newBuilder()
                .setSplitGroup(split)
                .setAtMillis(System.currentTimeMillis())
                .build());
    }

    private boolean isStalled(Consensus consensus) {
        long applied = consensus.applied(), now = System.nanoTime();
        if (applied != lastApplied || !consensus.leadsWithWork()) progressNanos = now;
        lastApplied = applied;
        return now - progressNanos > settings.electionTimeout().toNanos() * STALL_TIMEOUTS;
    }

    /** With a name, only that node will do. */
    private @Nullable NodeReport successor(String name) {
        return peers.of(identity.cluster(), folders.number()).stream()
                .map(Peers.Seen::report)
                .filter(other -> other.getState() == NodeReport.State.FOLLOWING
                        && !other.getDrained()
                        && (name.isEmpty() || other.getName().equals(name)))
                .filter(other ->
                        requireNonNull(log.consensus()).members().addresses().containsKey(other.getMember()))
                .max(Comparator.comparing(
                                (NodeReport other) -> other.getProblem().isEmpty())
                        .thenComparingLong(NodeReport::getApplied))
                .orElse(null);
    }

    private void askToBeAdmitted() {
        PeerOrder admit = PeerOrder.newBuilder()
                .setCluster(identity.cluster())
                .setGroup(folders.number())
                .setAdmit(PeerOrder.Admit.newBuilder()
                        .setMember(identity.get().member())
                        .setAddress(settings.self().address().toString()))
                .build();
        try {
            Peers.Seen leader = peers.leader(identity.cluster(), folders.number())
                    .orElseThrow(() -> new IOException("there is no leader"));
            peers.call(leader.address(), PeerCalls.ORDER, admit, Duration.ofSeconds(15));
        } catch (IOException e) {
            problem = "it is not admitted yet: " + e.getMessage();
        }
    }
}
