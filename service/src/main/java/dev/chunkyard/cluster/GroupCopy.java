package dev.chunkyard.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.command.ChunkCopy;
import dev.chunkyard.command.CopyAnswer;
import dev.chunkyard.command.CopyRequest;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.command.PeerOrder;
import dev.chunkyard.command.Question;
import dev.chunkyard.command.RegionFindings;
import dev.chunkyard.command.RepairRequest;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.raft.Consensus;
import dev.chunkyard.raft.PeerPort;
import dev.chunkyard.raft.Tenure;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.Refusal;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One node's copy of one group. Its thread takes turns between getting the data that a member needs and running as one. After
 * a failure it replays its own log, and if that fails too, it copies another node. It ends once other nodes hold the group
 * without it, but for the first group's, whose folder is the node's own.
 */
public final class GroupCopy {
    /** The node, as its copies need it. */
    public interface Owner extends Arrivals {
        boolean isDrained();

        /** Returns once every node has been asked afresh. */
        void greet();

        /** Something that {@link #report} says may have changed. */
        void changed();

        /** The copy has stopped for good, since the node is refused or its last checkpoint has failed. */
        void failed(Exception cause);
    }

    /** What all copies of a node are made with. */
    public record Shared(
            NodeSettings settings, Peers peers, PeerPort port, OpenWorlds.Host host, MeterRegistry registry) {}

    private static final Duration RETRY = Duration.ofMillis(200);
    private static final long SOUND_RUN_NANOS = Duration.ofMinutes(1).toNanos();
    private static final Logger LOG = LoggerFactory.getLogger(GroupCopy.class);

    private final CountDownLatch closing = new CountDownLatch(1);
    private final Shared shared;
    private final Owner owner;
    private final NodeFolders folders;
    private final Identity identity;
    private final Entrance entrance;
    private final Thread thread;
    private final Counter failures;
    private CompletableFuture<?> adoption = CompletableFuture.completedFuture(true);
    private List<Object> told = List.of();
    private volatile @Nullable Member member;
    private volatile String problem = "";
    private volatile boolean left;

    /** Where its slots ended when it last had no offspring. Until it is open, any later group may yet come of it. */
    private volatile int reach = Integer.MAX_VALUE;

    /** {@code cluster} is empty only for the first group of a node that has not belonged to one. */
    public GroupCopy(Shared shared, Owner owner, int group, String cluster) throws IOException {
        this.shared = shared;
        this.owner = owner;
        folders = shared.host().folders(group);
        identity = new Identity(folders, shared.settings().self().name());
        if (!cluster.isEmpty() && identity.cluster().isEmpty()) {
            new Volume(folders.disk())
                    .createDirectories(shared.host().folders(0).root(), folders.cluster());
            identity.join(UUID.fromString(cluster));
        }
        CopyTarget target = new CopyTarget(shared.settings(), folders, identity, shared.peers(), shared.registry());
        entrance = new Entrance(shared.settings(), folders, identity, shared.peers(), target, shared.host());
        thread = Thread.ofPlatform().name("chunkyard-group-" + group).unstarted(this::run);
        failures = Counter.builder("chunkyard.cluster.failures")
                .description("Times that this node could not follow a group's log, and started over")
                .register(shared.registry());
    }

    public void start() {
        thread.start();
    }

    public NodeFolders folders() {
        return folders;
    }

    /** Empty before the node has belonged to one. */
    public String cluster() {
        return identity.cluster();
    }

    /** Has it fetch the group, and then ask to be admitted. */
    public void invite() {
        if (!identity.get().copied()) entrance.invite();
    }

    /** Whether it has ended, since other nodes hold the group without it. */
    public boolean hasLeft() {
        return left;
    }

    /** Whether it has its data, and counts towards a majority or is about to. */
    public boolean isMember() {
        return identity.get().copied();
    }

    /** Whether a split that this copy has not seen through could still give the node that group. */
    public boolean mayYield(int group) {
        return isMember() && folders.number() < group && group < reach;
    }

    public boolean isReady() {
        return member instanceof Member running && running.hasCaughtUp();
    }

    /** Null unless it leads and takes calls. */
    public @Nullable Tenure serving() {
        return member instanceof Member running ? running.serving() : null;
    }

    public @Nullable OpenWorlds worlds() {
        return member instanceof Member running && running.open() instanceof Member.Open parts ? parts.worlds() : null;
    }

    /** Returns only if this node leads, and no other can have answered a save before this call. */
    @CanIgnoreReturnValue
    public OpenWorlds confirmLeading() throws IOException {
        if (!(worlds() instanceof OpenWorlds open) || !(serving() instanceof Tenure tenure))
            throw new IOException(
                    "node " + shared.settings().self().name() + " does not lead group " + folders.number());
        tenure.confirm();
        return open;
    }

    /** For a leader, returns once it has applied all that a follower can have shown before this call. */
    public void awaitCommitted(Duration patience) throws IOException {
        if (!(running().consensus() instanceof Consensus consensus)) throw new IOException("its log is not running");
        long committed = consensus.committed();
        await(() -> consensus.applied() >= committed, patience);
    }

    /** For a follower, returns once it has all that the leader had shown or answered before this call. */
    public void awaitLatest(Duration patience) throws IOException {
        Member running = running();
        StateMachine machine = open().worlds().machine();
        Peers.Seen leader = shared.peers()
                .leader(cluster(), folders.number())
                .orElseThrow(() -> new IOException("its group has no leader"));
        Question question = Question.newBuilder()
                .setCluster(cluster())
                .setGroup(folders.number())
                .setLatest(true)
                .build();
        long latest = shared.peers()
                .call(leader.address(), PeerCalls.ASK, question, patience)
                .getLatest();
        await(() -> machine.appliedIndex() >= latest, patience);
        running.awaitFolders();
        // A failed step has ended the run by now.
        if (!running.hasCaughtUp()) throw new IOException("this node is behind");
    }

    public NodeReport.Builder report() {
        Identity.Stored self = identity.get();
        NodeReport.Builder report = NodeReport.newBuilder()
                .setName(shared.settings().self().name())
                .setGroup(folders.number())
                .setMember(self.member())
                .setCluster(cluster())
                .setDrained(owner.isDrained())
                .setAwaited(self.awaited())
                .setIncoming(
                        entrance.isInvited() || (self.admittedAt() < 0 && (self.copied() || entrance.isCopying())));
        if (member instanceof Member running) running.describe(report);
        else if (entrance.isCopying()) report.setState(NodeReport.State.COPYING);
        else report.setProblem(problem);
        return report;
    }

    public void holdLog() {
        if (member instanceof Member running) running.holdLog();
    }

    public void obey(PeerOrder order) throws IOException {
        if (!(running().consensus() instanceof Consensus consensus)) throw new IOException("its log is not running");
        MemberChanges changes = new MemberChanges(folders.number(), consensus);
        if (order.hasAdmit()) changes.admit(order.getAdmit());
        else if (order.hasDrop()) changes.drop(order.getDrop(), order.getMembersIndex());
        else if (open().worlds().hasJobs().getAsBoolean())
            throw new IOException("group " + folders.number() + " waits for a command to end, such as an import");
        else running().obey(order);
    }

    public CopyAnswer copy(CopyRequest request) throws IOException {
        if (request.hasTemplate() && request.getBatches() == 0) confirmLeading();
        return open().copies().next(request);
    }

    public ChunkCopy chunk(RepairRequest request) throws IOException {
        return running().repairs().answerChunk(open().worlds(), request);
    }

    public RegionFindings region(RepairRequest request) throws IOException {
        return running().repairs().answerRegion(open().worlds(), request);
    }

    /** Has the lead handed over. The worlds stay open for the calls under way. */
    public void resign() {
        if (member instanceof Member running) running.resign();
    }

    /** Returns at once. */
    public void stop() {
        closing.countDown();
        if (member instanceof Member running) running.stop();
    }

    public void join() {
        Futures.join(thread);
    }

    private void run() {
        try {
            int failed = 0;
            Duration pause = Duration.ZERO;
            for (boolean copy = false; prepare(copy, pause); ) {
                long start = System.nanoTime();
                Member next = new Member(
                        shared.settings(),
                        folders,
                        identity,
                        shared.peers(),
                        shared.port(),
                        owner::isDrained,
                        shared.registry());
                member = next;
                entrance.forgetInvitation();
                if (closing.getCount() == 0) break;
                Member.Ending ending = next.run(shared.host(), () -> stepped(next));
                adoption.exceptionally(_ -> null).join();
                problem = next.problem();
                member = null;
                reach = Integer.MAX_VALUE;
                owner.changed();
                if (next.wasLevel() && System.nanoTime() - start > SOUND_RUN_NANOS) failed = 0;
                pause = Duration.ZERO;
                if (ending == Member.Ending.FAILED) {
                    failures.increment();
                    pause = RETRY.multipliedBy(1L << Math.min(failed++, 7));
                }
                if (ending == Member.Ending.REMOVED) {
                    LOG.info("This node is no longer a member of group {}", folders.number());
                    identity.renew();
                }
                copy = ending == Member.Ending.BEHIND || (ending == Member.Ending.FAILED && failed % 2 == 0);
            }
        } catch (IOException | RuntimeException e) {
            member = null;
            owner.failed(e);
        }
    }

    /** False if the copy is to end. A member that gets no copy goes on without, since the others may need its vote. */
    private boolean prepare(boolean copy, Duration pause) {
        rest(pause);
        for (boolean first = true; closing.getCount() > 0; rest(RETRY), first = false) {
            try {
                boolean isMember = entrance.isMember();
                if (first && (!isMember || copy)) owner.greet();
                if (isMember && copy) {
                    copy = false;
                    entrance.copy();
                }
                Entrance.Outcome outcome = isMember ? Entrance.Outcome.ENTERED : entrance.enter();
                if (outcome == Entrance.Outcome.ENTERED) return true;
                problem = "";
                left = outcome == Entrance.Outcome.ELSEWHERE;
                if (left) return false;
            } catch (IOException | Refusal e) {
                String reason = e instanceof IOException io ? Reasons.of(io) : String.valueOf(e.getMessage());
                if (!reason.equals(problem) && closing.getCount() > 0) LOG.info("Waiting: {}", reason);
                problem = reason;
            }
        }
        return false;
    }

    private void rest(Duration time) {
        var _ = Uninterruptibles.awaitUninterruptibly(closing, time);
    }

    private void stepped(Member running) {
        int end = running.open() instanceof Member.Open parts
                ? parts.worlds().placement().endSlot()
                : reach;
        if (end != reach && adoption.isDone())
            adoption = CompletableFuture.runAsync(() -> adopt(running, end), Thread::startVirtualThread);
        List<Object> now = List.of(running.hasCaughtUp(), Optional.ofNullable(running.serving()), end);
        if (now.equals(told)) return;
        told = now;
        owner.changed();
    }

    private void adopt(Member running, int end) {
        try {
            running.awaitFolders();
            // The step may have failed, or its end may not be noted.
            if (running.open() instanceof Member.Open parts)
                parts.worlds().volume().checkWritable();
            else return;
            Offspring.adoptAll(folders, identity.get(), shared.host(), owner, end);
            reach = end;
        } catch (IOException | RuntimeException e) {
            running.failed(e);
        }
    }

    private static void await(BooleanSupplier applied, Duration patience) throws IOException {
        for (long start = System.nanoTime(); !applied.getAsBoolean(); LockSupport.parkNanos(200_000)) {
            if (System.nanoTime() - start > patience.toNanos()) throw new IOException("this node is behind");
        }
    }

    private Member running() throws IOException {
        if (member instanceof Member running) return running;
        throw new IOException("it is not running as a member");
    }

    private Member.Open open() throws IOException {
        if (running().open() instanceof Member.Open parts) return parts;
        throw new IOException("its worlds are not open");
    }
}
