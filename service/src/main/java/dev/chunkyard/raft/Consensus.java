package dev.chunkyard.raft;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import dev.chunkyard.command.RaftEntry;
import dev.chunkyard.schedule.Futures;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachine;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.apache.ratis.util.ExitUtils;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;
import org.jspecify.annotations.Nullable;

/** A running Ratis server with one group, and how it is set up. */
public final class Consensus implements Closeable {
    /** The least time that a follower lets pass, after the last entry it took, before it stands for election. */
    public static final Duration LEAST_ELECTION_TIMEOUT = Duration.ofMillis(300);

    /** A larger entry would depose the leader. */
    static final int ENTRY_BYTES = 4 << 20;

    /**
     * What a member needs to run.
     *
     * @param address where the others reach it
     * @param founders the members, with their addresses, until the log names any
     * @param keptBytes how much of the log stays for members that are behind
     */
    public record Setup(
            String member,
            HostAndPort address,
            @Nullable GrpcTlsConfig tls,
            PeerPort port,
            Map<String, String> founders,
            Duration electionTimeout,
            long keptBytes) {}

    /** Addresses by member id, and the entry that made them so. Both sets are in it while they change. */
    public record Members(Map<String, String> addresses, long index) {}

    static {
        ExitUtils.disableSystemExit();
    }

    private final ClientId client = ClientId.randomId();
    private final AtomicLong calls = new AtomicLong();
    private final Setup setup;
    private final RaftServer server;
    private final RaftServer.Division division;
    private final RaftGroupId group;

    Consensus(Setup setup, RaftFiles files, StateMachine machine) throws IOException {
        this.setup = setup;
        group = RaftGroupId.valueOf(files.group());
        Parameters parameters = new Parameters();
        if (setup.tls() != null) GrpcConfigKeys.TLS.setConf(parameters, setup.tls());
        GrpcConfigKeys.Server.setServicesCustomizer(
                parameters, (builder, _) -> setup.port().attach(setup.member(), builder));
        List<RaftPeer> founder = files.configuration() == null ? peers(setup.founders()) : List.of();
        server = RaftServer.newBuilder()
                .setServerId(RaftPeerId.valueOf(setup.member()))
                .setGroup(RaftGroup.valueOf(group, founder))
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setStateMachine(machine)
                .setProperties(properties(setup, files))
                .setParameters(parameters)
                .build();
        try {
            server.start();
            division = server.getDivision(group);
        } catch (IOException | RuntimeException e) {
            try (Closeable _ = this) {
                throw new IOException("Ratis did not start: " + Throwables.getRootCause(e), e);
            }
        }
    }

    private static RaftProperties properties(Setup setup, RaftFiles files) {
        RaftProperties all = new RaftProperties();
        RaftServerConfigKeys.setStorageDir(all, List.of(files.storage().toFile()));
        GrpcConfigKeys.Server.setHost(all, setup.address().getHost());
        GrpcConfigKeys.Server.setPort(all, setup.address().getPort());

        Duration timeout = setup.electionTimeout();
        RaftServerConfigKeys.Rpc.setTimeoutMin(all, time(timeout));
        RaftServerConfigKeys.Rpc.setTimeoutMax(all, time(timeout.multipliedBy(2)));
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(all, time(LEAST_ELECTION_TIMEOUT));
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(all, time(LEAST_ELECTION_TIMEOUT.multipliedBy(2)));
        // A leader that lost its majority may have the only log that can win, and must not sit out for long.
        RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(all, time(timeout.multipliedBy(4)));
        RaftServerConfigKeys.LeaderElection.setMemberMajorityAdd(all, true);
        RaftServerConfigKeys.setStagingTimeout(all, time(Duration.ofSeconds(10)));
        RaftServerConfigKeys.RetryCache.setExpiryTime(all, time(Duration.ofSeconds(5)));

        RaftServerConfigKeys.Log.Appender.setBufferByteLimit(all, SizeInBytes.valueOf(ENTRY_BYTES));
        RaftServerConfigKeys.Log.Appender.setWaitTimeMin(all, TimeDuration.ZERO);
        RaftServerConfigKeys.Log.Appender.setRetryPolicy(all, "10ms,5, 200ms," + Integer.MAX_VALUE / 2);
        RaftServerConfigKeys.Log.Appender.setInstallSnapshotEnabled(all, false);
        // It would sync a second entry for each commit. A start waits for a leader to say what is committed instead.
        RaftServerConfigKeys.Log.setLogMetadataEnabled(all, false);
        RaftServerConfigKeys.Log.setSegmentSizeMax(all, SizeInBytes.valueOf(Math.min(8 << 20, setup.keptBytes() / 4)));
        RaftServerConfigKeys.Log.setSegmentCacheNumMax(all, 2);
        RaftServerConfigKeys.Log.setPurgeGap(all, 1);
        return all;
    }

    /** Completes when the entry is committed and applied. After a failure it may still be. */
    CompletableFuture<?> submit(RaftEntry entry) {
        RaftClientRequest request = RaftClientRequest.newBuilder()
                .setClientId(client)
                .setServerId(server.getId())
                .setGroupId(group)
                .setCallId(calls.incrementAndGet())
                .setMessage(Message.valueOf(UnsafeByteOperations.unsafeWrap(entry.toByteArray())))
                .setType(RaftClientRequest.writeRequestType())
                .build();
        try {
            // The server's own method would pass it through a thread pool first.
            return ((RaftClientAsynchronousProtocol) division)
                    .submitClientRequestAsync(request)
                    .thenCompose(reply -> reply.isSuccess()
                            ? CompletableFuture.completedFuture(reply)
                            : CompletableFuture.failedFuture(reply.getException()));
        } catch (IOException | RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    public boolean isRunning() {
        return division.getInfo().isAlive();
    }

    /** Whether it leads, and has applied all that earlier terms committed. */
    public boolean isElected() {
        return division.getInfo().isLeaderReady();
    }

    /** Whether it is Raft's leader, and has an entry that it has not applied. */
    public boolean leadsWithWork() {
        return division.getInfo().isLeader()
                && applied() < division.getRaftLog().getNextIndex() - 1;
    }

    public long applied() {
        return division.getInfo().getLastAppliedIndex();
    }

    /**
     * Has the next request for a member's vote make a new connection. The old one may be dead, or wait out gRPC's backoff
     * of up to two minutes, which Ratis cuts short only for a leader.
     */
    public void reconnect(String member) {
        if (division.getInfo().isLeader()) return;
        // Closing the old connection waits for its calls.
        Thread.startVirtualThread(() -> server.getServerRpc()
                .handleException(RaftPeerId.valueOf(member), new IOException("it was away"), true));
    }

    public boolean knowsLeader() {
        return division.getInfo().getLeaderId() != null;
    }

    public long term() {
        return division.getInfo().getCurrentTerm();
    }

    public long committed() {
        return division.getRaftLog().getLastCommittedIndex();
    }

    @Nullable
    TermIndex lastEntry() {
        return division.getRaftLog().getLastEntryTermIndex();
    }

    public Members members() {
        RaftConfiguration configuration = division.getRaftConf();
        Map<String, String> addresses = new TreeMap<>();
        for (RaftPeer peer : configuration.getAllPeers())
            addresses.put(peer.getId().toString(), peer.getAddress());
        return new Members(addresses, configuration.getLogEntryIndex());
    }

    /** Returns once the change is committed, which waits for new members to catch up. It fails if another came between. */
    public void changeMembers(Members from, Map<String, String> to) throws IOException {
        CompletableFuture<RaftClientReply> changed = server.setConfigurationAsync(new SetConfigurationRequest(
                client,
                server.getId(),
                group,
                calls.incrementAndGet(),
                SetConfigurationRequest.Arguments.newBuilder()
                        .setMode(SetConfigurationRequest.Mode.COMPARE_AND_SET)
                        .setServersInCurrentConf(peers(from.addresses()))
                        .setServersInNewConf(peers(to))
                        .build()));
        // On a quiet log each of its steps would wait for a heartbeat. An entry of no term has no effect.
        while (!changed.handle((_, _) -> true)
                .completeOnTimeout(false, 50, TimeUnit.MILLISECONDS)
                .join()) {
            var _ = submit(RaftEntry.getDefaultInstance());
        }
        check(Futures.await(changed));
    }

    /** Has a member elected at once, or with null just steps down. This node must never serve in this term again. */
    public void handOver(@Nullable String member) throws IOException {
        check(server.transferLeadership(new TransferLeadershipRequest(
                client,
                server.getId(),
                group,
                calls.incrementAndGet(),
                member == null ? null : RaftPeerId.valueOf(member),
                1000)));
    }

    void purgeThrough(long index) {
        var _ = division.getRaftLog().purge(index);
    }

    @Override
    public void close() throws IOException {
        try (server) {
            setup.port().detach(setup.member());
        }
    }

    private static void check(RaftClientReply reply) throws IOException {
        if (!reply.isSuccess()) throw new IOException(String.valueOf(reply.getException()), reply.getException());
    }

    private static List<RaftPeer> peers(Map<String, String> addresses) {
        return addresses.entrySet().stream()
                .map(peer -> peer(peer.getKey(), peer.getValue()))
                .toList();
    }

    private static RaftPeer peer(String member, String address) {
        return RaftPeer.newBuilder().setId(member).setAddress(address).build();
    }

    private static TimeDuration time(Duration duration) {
        return TimeDuration.valueOf(duration.toMillis(), TimeUnit.MILLISECONDS);
    }
}
