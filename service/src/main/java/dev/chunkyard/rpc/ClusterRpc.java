package dev.chunkyard.rpc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.google.protobuf.Empty;
import dev.chunkyard.access.Scope;
import dev.chunkyard.cluster.Node;
import dev.chunkyard.cluster.Overview;
import dev.chunkyard.cluster.Peer;
import dev.chunkyard.command.NodeReport;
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
            ClusterInfo.Builder info =
                    ClusterInfo.newBuilder().setId(overview.cluster()).setProblem(overview.problem());
            for (Overview.Row row : overview.nodes()) {
                NodeInfo.Builder one = info.addNodesBuilder()
                        .setName(row.name())
                        .setPeerAddress(row.peerAddress())
                        .setState(NodeInfo.State.UNREACHABLE)
                        .setMember(row.member())
                        .setLag(row.lag())
                        .setProblem(row.problem());
                if (row.report() instanceof NodeReport report) {
                    one.setState(NodeInfo.State.valueOf(report.getState().name()))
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
            node.add(peer);
        });
    }

    @Override
    public void removeNode(NodeName request, StreamObserver<Empty> response) {
        change(response, () -> node.remove(request.getName()));
    }

    @Override
    public void drainNode(NodeName request, StreamObserver<Empty> response) {
        change(response, () -> node.drain(request.getName()));
    }

    private void change(StreamObserver<Empty> response, Change change) {
        Calls.unary(response, caller -> {
            // No name holds a star, so only the pattern for every world matches one.
            caller.require(Scope.ADMIN, "*");
            node.confirmLeading();
            change.make();
            return Empty.getDefaultInstance();
        });
    }

    private static LeaderNews news(Node.Lead lead) {
        return LeaderNews.newBuilder()
                .setLeading(lead.leading())
                .setTerm(lead.term())
                .addAllNodes(lead.addresses())
                .build();
    }
}
