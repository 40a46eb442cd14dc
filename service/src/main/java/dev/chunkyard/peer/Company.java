package dev.chunkyard.peer;

import dev.chunkyard.command.NodeReport;
import dev.chunkyard.config.ConfigException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which nodes can work together. */
public final class Company {
    /** A group has this many copies, where there are enough nodes. */
    public static final int COPIES = 3;

    private Company() {}

    /** Refuses to go on if most of the listed nodes agree with each other, and not with this one. */
    public static void check(NodeSettings settings, Peers peers) {
        List<String> causes = new ArrayList<>();
        for (Peer peer : settings.listed()) {
            if (peers.heard(peer.address().toString()).report() instanceof NodeReport report
                    && mismatch(report, peers.cluster()) instanceof String cause)
                causes.add("node " + peer + " " + cause);
        }
        if (causes.size() > settings.listed().size() / 2)
            throw new ConfigException("this node does not fit its peers: " + String.join("; ", causes));
    }

    /** Why a node cannot work with one of this release and this cluster. Null if it can. */
    public static @Nullable String mismatch(NodeReport other, String cluster) {
        if (other.getProtocol() != PeerCalls.PROTOCOL)
            return "runs Chunkyard " + other.getVersion() + ", with cluster protocol " + other.getProtocol()
                    + " instead of " + PeerCalls.PROTOCOL;
        if (!cluster.isEmpty()
                && !other.getCluster().isEmpty()
                && !other.getCluster().equals(cluster))
            return "belongs to another cluster, " + other.getCluster() + " instead of " + cluster;
        return null;
    }
}
