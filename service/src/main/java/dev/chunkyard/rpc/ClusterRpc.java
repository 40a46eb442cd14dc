package dev.chunkyard.rpc;

import com.google.common.base.Strings;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.google.protobuf.Empty;
import dev.chunkyard.access.Scope;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.node.GroupView;
import dev.chunkyard.node.Node;
import dev.chunkyard.node.Overview;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.v1.ClusterInfo;
import dev.chunkyard.v1.ClusterServiceGrpc;
import dev.chunkyard.v1.LeaderNews;
import dev.chunkyard.v1.NodeInfo;
import dev.chunkyard.v1.NodeName;
import dev.chunkyard.world.Refusal;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;

/** Tells clients who leads, and lets operators see and change the members. */
public final class ClusterRpc extends ClusterServiceGrpc.ClusterServiceImplBase {
    private interface Change {
        void make() throws IOException;
    }

    private final Node node;

    @GuardedBy("this")
    private final Set<ServerCallStreamObserver<LeaderNews>> watchers = new HashSet<>();

    public ClusterRpc(Node node) {
        this.node = node;
    }

    @Override
    public synchronized void watchLeader(Empty request, StreamObserver<LeaderNews> response) {
        var watcher = (ServerCallStreamObserver<LeaderNews>) response;
        watcher.setOnCancelHandler(() -> {
            synchronized (this) {
                watchers.remove(watcher);
            }
        });
        watchers.add(watcher);
        watcher.onNext(news(node.lead()));
    }

    public synchronized void announce(Node.Lead lead) {
        LeaderNews news = news(lead);
        watchers.forEach(watcher -> watcher.onNext(news));
    }

    /** They would keep a stopping server waiting. */
    synchronized void endWatches() {
        watchers.forEach(StreamObserver::onCompleted);
        watchers.clear();
    }

    @Override
    public void getCluster(Empty request, StreamObserver<ClusterInfo> response) {
        Calls.unary(response, _ -> {
            Overview overview = node.survey();
            ClusterInfo.Builder info = ClusterInfo.newBuilder()
                    .setId(overview.cluster())
                    .setProblem(overview.problem())
                    .setSpreading(node.spreading(overview));
            for (GroupView group : overview.groups()) {
                info.addGroupsBuilder()
                        .setFirstSlot(group.firstSlot())
                        .setEndSlot(group.endSlot())
                        .setLeader(Strings.nullToEmpty(group.leader()))
                        .addAllMembers(group.members().keySet())
                        .setWorlds(group.worlds())
                        .setBytes(Math.max(0, group.bytes()))
                        .setProblem(group.problem());
            }
            for (Overview.Row row : overview.nodes()) {
                NodeInfo.Builder one = info.addNodesBuilder()
                        .setName(row.name())
                        .setPeerAddress(row.peerAddress())
                        .setState(NodeInfo.State.UNREACHABLE)
                        .setMember(row.member())
                        .setLag(row.lag())
                        .setLeaving(row.leaving())
                        .setProblem(row.problem());
                for (GroupView group : overview.heldBy(row.name())) {
                    one.addGroups(group.firstSlot());
                    if (row.name().equals(group.leader())) one.addLeads(group.firstSlot());
                }
                if (row.report() instanceof NodeReport report) {
                    one.setState(NodeInfo.State.valueOf(String.valueOf(row.state())))
                            .setZone(report.getZone())
                            .setBytes(Peers.copies(report)
                                    .mapToLong(NodeReport::getBytes)
                                    .sum())
                            .setFreeBytes(report.getFreeBytes())
                            .setAddress(report.getAddress())
                            .setDrained(report.getDrained())
                            .setVersion(report.getVersion());
                }
            }
            return info.build();
        });
    }

    @Override
    public void addNode(NodeName request, StreamObserver<Empty> response) {
        change(response, () -> {
            Peer peer;
            try {
                peer = Peer.parse(request.getName() + "=" + request.getPeerAddress());
            } catch (IllegalArgumentException e) {
                throw Refusal.invalid(String.valueOf(e.getMessage()));
            }
            node.coordinator().add(peer);
        });
    }

    @Override
    public void removeNode(NodeName request, StreamObserver<Empty> response) {
        change(response, () -> node.coordinator().remove(request.getName()));
    }

    @Override
    public void drainNode(NodeName request, StreamObserver<Empty> response) {
        change(response, () -> node.coordinator().drain(request.getName()));
    }

    private void change(StreamObserver<Empty> response, Change change) {
        Calls.unary(response, caller -> {
            // No name holds a star, so only the pattern for every world matches one.
            caller.require(Scope.ADMIN, "*");

            change.make();
            return Empty.getDefaultInstance();
        });
    }

    private static LeaderNews news(Node.Lead lead) {
        LeaderNews.Builder news = LeaderNews.newBuilder().addAllNodes(lead.addresses());
        for (Node.Led group : lead.groups()) {
            news.addGroupsBuilder()
                    .setFirstSlot(group.firstSlot())
                    .setEndSlot(group.endSlot())
                    .setTerm(group.term())
                    .addAllReaders(group.readers());
            if (group.firstSlot() == 0) news.setLeading(true).setTerm(group.term());
        }
        return news.build();
    }
}
