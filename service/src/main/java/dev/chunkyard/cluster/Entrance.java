package dev.chunkyard.cluster;

import dev.chunkyard.command.NodeReport;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.JournalDamagedException;
import dev.chunkyard.raft.RaftFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a node the data that a member needs. One node founds a cluster, once all that are listed answer and none has
 * belonged to one. Every other starts with a copy, whether it is new, wiped, far behind or damaged.
 */
final class Entrance {
    private static final Logger LOG = LoggerFactory.getLogger(Entrance.class);

    private final NodeSettings settings;
    private final NodeFolders folders;
    private final Identity identity;
    private final Peers peers;
    private final CopyTarget target;
    private final OpenWorlds.Host host;
    private volatile boolean invited;
    private volatile boolean copying;

    Entrance(
            NodeSettings settings,
            NodeFolders folders,
            Identity identity,
            Peers peers,
            CopyTarget target,
            OpenWorlds.Host host) {
        this.settings = settings;
        this.folders = folders;
        this.identity = identity;
        this.peers = peers;
        this.target = target;
        this.host = host;
    }

    void invite() {
        invited = true;
    }

    boolean isCopying() {
        return copying;
    }

    /** Whether the node can run as the member that it was. If its log or its votes are gone, it becomes a new one. */
    boolean isMember() throws IOException {
        Volume volume = new Volume(folders.disk());
        CopyTarget.finish(folders, identity);
        volume.deleteTree(folders.scratch());
        if (!identity.get().copied()) return false;
        RaftFiles files = new RaftFiles(volume, folders.group(), UUID.fromString(identity.cluster()));
        try {
            files.check();
            if (files.exists()
                    && (files.configuration() != null || identity.get().awaited() > 0)) return true;
            LOG.error("This node's part of the cluster's log is gone, so it joins as a new member");
        } catch (JournalDamagedException e) {
            LOG.error("This node's part of the cluster's log is damaged, so it joins as a new member: {}", e.problem());
        }
        identity.renew();
        return false;
    }

    /**
     * Founds or joins the cluster, by what the others said last.
     *
     * @throws IOException with the reason, if that must wait
     */
    void enter() throws IOException {
        checkCompany();
        List<Peers.Seen> established = peers.of(identity.cluster());
        if (established.isEmpty()) {
            if (!identity.cluster().isEmpty()) throw new IOException("no other node of its cluster answers");
            found();
            return;
        }
        NodeReport latest =
                peers.leader(identity.cluster()).orElse(established.getFirst()).report();
        if (established.stream().anyMatch(one -> !one.report().getCluster().equals(latest.getCluster())))
            throw new IOException("the listed nodes belong to different clusters; check cluster.peers");
        if (identity.cluster().isEmpty() && folders.holdsWorlds()) {
            throw new ConfigException(folders.root() + " holds worlds, which joining node " + latest.getName()
                    + "'s cluster would replace. Give this node an empty folder, and import them. If this folder was"
                    + " recovered from that cluster, keep it, and empty the other nodes' instead");
        }
        Peer self = settings.self();
        String address = self.address().toString();
        boolean expected = latest.getMembersMap().entrySet().stream()
                        .anyMatch(member -> Peer.nameOf(member.getKey()).equals(self.name())
                                && member.getValue().equals(address))
                || (latest.getAwaited() > 0
                        && address.equals(latest.getListedMap().get(self.name())));
        if (!expected && !invited)
            throw new IOException("the cluster has no member " + self
                    + "; check cluster.peers, or run `chunkyard cluster add " + self + "`");
        copy();
        invited = false;
    }

    /** From a follower if there is one, since the leader has enough to do. */
    void copy() throws IOException {
        List<Peers.Seen> sources = new ArrayList<>(peers.of(identity.cluster()));
        sources.removeIf(one -> !one.report().getOpen());
        sources.sort(Comparator.comparing((Peers.Seen one) -> one.report().getState() != NodeReport.State.FOLLOWING)
                .thenComparingLong(one -> -one.report().getApplied()));
        IOException failure = new IOException("no node that it could copy the worlds from is ready");
        for (Peers.Seen source : sources) {
            copying = true;
            try {
                target.fetch(source);
                return;
            } catch (IOException e) {
                failure = new IOException(
                        "could not copy from node " + source.report().getName() + ": " + Reasons.of(e), e);
            } finally {
                copying = false;
            }
        }
        throw failure;
    }

    /** Refuses to go on if most of the listed nodes agree with each other, and not with this one. */
    void checkCompany() {
        List<String> causes = new ArrayList<>();
        for (Peer peer : settings.listed()) {
            if (peers.heard(peer.address().toString()).report() instanceof NodeReport report
                    && mismatch(report, identity.cluster()) instanceof String cause)
                causes.add("node " + peer + " " + cause);
        }
        if (causes.size() > settings.listed().size() / 2)
            throw new ConfigException("this node does not fit its peers: " + String.join("; ", causes));
    }

    /** Why a node cannot work with one of this release and this cluster. Null if it can. */
    static @Nullable String mismatch(NodeReport other, String cluster) {
        if (other.getProtocol() != PeerCalls.PROTOCOL)
            return "runs Chunkyard " + other.getVersion() + ", with cluster protocol " + other.getProtocol()
                    + " instead of " + PeerCalls.PROTOCOL;
        if (!cluster.isEmpty()
                && !other.getCluster().isEmpty()
                && !other.getCluster().equals(cluster))
            return "belongs to another cluster, " + other.getCluster() + " instead of " + cluster;
        return null;
    }

    private void found() throws IOException {
        SortedSet<String> holders = new TreeSet<>();
        if (folders.holdsWorlds()) holders.add(settings.self().name());
        for (Peer peer : settings.listed()) {
            if (peer.equals(settings.self())) continue;
            Peers.Heard heard = peers.heard(peer.address().toString());
            if (!(heard.report() instanceof NodeReport report))
                throw new IOException("a new cluster needs every listed node, and " + peer + " cannot be reached: "
                        + heard.problem());
            if (mismatch(report, "") instanceof String cause) throw new IOException("node " + peer + " " + cause);
            if (!report.getCluster().isEmpty()) throw new IOException("node " + peer + " has just founded the cluster");
            if (!report.getName().equals(peer.name()) || !report.getListedMap().equals(settings.listedByName())) {
                throw new IOException("the nodes' cluster.peers differ: " + peer.address() + " is node "
                        + report.getName() + " of " + new TreeMap<>(report.getListedMap()));
            }
            if (report.getHoldsWorlds()) holders.add(peer.name());
        }
        if (holders.size() > 1)
            throw new IOException(
                    "nodes " + holders + " all hold worlds, and only one may; give the others empty folders");
        String founder =
                holders.isEmpty() ? Collections.min(settings.listedByName().keySet()) : holders.first();
        if (!founder.equals(settings.self().name()))
            throw new IOException("node " + founder + " is about to found the cluster");

        host.settle();
        UUID cluster = UUID.randomUUID();
        new RaftFiles(new Volume(folders.disk()), folders.group(), cluster).format();
        identity.noteData(cluster, settings.listed().size());
        LOG.info("Founded cluster {}", cluster);
    }
}
