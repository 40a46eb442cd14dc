package dev.chunkyard.example.nemesis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Empty;
import dev.chunkyard.testkit.ClusterProcesses;
import dev.chunkyard.v1.ClusterInfo;
import dev.chunkyard.v1.ClusterServiceGrpc;
import dev.chunkyard.v1.NodeName;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;

/** Looks at a cluster, and adds and removes nodes without waiting for their groups to move. */
final class Operator implements AutoCloseable {
    private final ClusterProcesses cluster;
    private final RawClient client;

    Operator(ClusterProcesses cluster) {
        this.cluster = cluster;
        client = new RawClient(cluster.addresses());
    }

    /** As the first group's leader sees it, if there is one. */
    ClusterInfo look() {
        return client.call(at -> ClusterServiceGrpc.newBlockingStub(at).getCluster(Empty.getDefaultInstance()));
    }

    /** False while the node does not answer. */
    boolean add(int node) {
        try {
            var _ = client.call(at -> ClusterServiceGrpc.newBlockingStub(at).addNode(named(node)));
        } catch (StatusRuntimeException e) {
            if (e.getMessage().contains("cannot be reached")) return false;
            // An earlier try may have worked.
            assertThat(e.getStatus().getCode()).as("%s", e).isEqualTo(Status.Code.ALREADY_EXISTS);
        }
        return true;
    }

    void remove(int node) {
        var _ = client.call(at -> ClusterServiceGrpc.newBlockingStub(at).removeNode(named(node)));
    }

    private NodeName named(int node) {
        return NodeName.newBuilder()
                .setName(ClusterProcesses.name(node))
                .setPeerAddress(cluster.peerAddress(node))
                .build();
    }

    @Override
    public void close() {
        client.close();
    }
}
