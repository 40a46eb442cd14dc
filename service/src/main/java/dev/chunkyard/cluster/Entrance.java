package dev.chunkyard.cluster;

import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.JournalDamagedException;
import dev.chunkyard.peer.Company;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.raft.RaftFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a node the data that a member of a group needs. One node founds a cluster, once all that are listed answer and none has
 * belonged to one. Every other starts with a copy, whether it is new, wiped, far behind or damaged.
 */
final class Entrance {
    /** How a try to enter has ended. */
    enum Outcome {
        ENTERED,
        /** The node belongs to the cluster, and this group does not need it now. */
        IDLE,
        /** Three other nodes hold the group, and what this one had of it is gone. */
        ELSEWHERE
    }

    private static final int COPIES = Company.COPIES;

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

    boolean isInvited() {
        return invited;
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
        RaftFiles files = folders.raft(volume, UUID.fromString(identity.cluster()));
        try {
            files.check();
            if (files.exists()
                    && (files.configuration() != null
                            || identity.get().awaited() > 0
                            || identity.get().founders() != null)) return true;
            LOG.error("This node's part of the cluster's log is gone, so it joins as a new member");
        } catch (JournalDamagedException e) {
            LOG.error("This node's part of the cluster's log is damaged, so it joins as a new member: {}", e.problem());
        }
        identity.renew();
        return false;
    }

    /**
     * Founds or joins the group, by what the others said last.
     *
     * @throws IOException with the reason, if that must wait
     */
    Outcome enter() throws IOException {
        List<Peers.Seen> established = peers.of(identity.cluster());
        if (established.isEmpty()) {
            if (!identity.cluster().isEmpty()) throw new IOException("no other node of its cluster answers");
            found();
            return Outcome.ENTERED;
        }
        ClusterNodes nodes = peers.nodes();
        Peer self = settings.self();
        boolean listed = nodes.getNodesMap().get(self.name()) instanceof ClusterNodes.Node node
                && node.getAddress().equals(self.address().toString());
        if (identity.cluster().isEmpty()) {
            checkNewcomer(established);
            if (listed)
                identity.join(UUID.fromString(established.getFirst().report().getCluster()));
        }
        Optional<NodeReport> leader =
                peers.leader(identity.cluster(), folders.number()).map(Peers.Seen::report);
        if (invited
                || leader.or(() -> peers.of(identity.cluster(), folders.number()).stream()
                                .map(Peers.Seen::report)
                                .max(Comparator.comparingLong(NodeReport::getMembersIndex)))
                        .filter(this::expectsThisNode)
                        .isPresent()) {
            try {
                copy();
            } finally {
                invited = invited && identity.get().copied();
            }
            return Outcome.ENTERED;
        }
        boolean elsewhere = nodes.getVersion() > 0
                && leader.filter(group ->
                                group.getMembersCount() >= COPIES && group.getCommitted() >= group.getMembersIndex())
                        .isPresent();
        if (elsewhere) CopyTarget.discard(folders);
        if (elsewhere && folders.number() != 0) return Outcome.ELSEWHERE;
        if (listed) return Outcome.IDLE;
        throw new IOException("the cluster has no member " + self
                + ". If it was removed, stop it. If it is to join, check cluster.peers, or run `chunkyard cluster add "
                + self + "`");
    }

    /** Once it runs as a member, which asks to be admitted by itself. */
    void forgetInvitation() {
        invited = false;
    }

    /** Whether it is to take the place of a member with its name, or is among the first three of a new cluster. */
    private boolean expectsThisNode(NodeReport group) {
        Peer self = settings.self();
        String address = self.address().toString();
        if (group.getMembersMap().entrySet().stream()
                .anyMatch(member -> Peer.nameOf(member.getKey()).equals(self.name())
                        && member.getValue().equals(address))) return true;
        return group.getMembersCount() > 0
                && address.equals(group.getListedMap().get(self.name()))
                && Stream.concat(
                                group.getMembersMap().keySet().stream().map(Peer::nameOf),
                                group.getListedMap().keySet().stream().sorted())
                        .distinct()
                        .limit(group.getAwaited())
                        .anyMatch(self.name()::equals);
    }

    private void checkNewcomer(List<Peers.Seen> established) throws IOException {
        NodeReport latest = established.getFirst().report();
        if (established.stream().anyMatch(one -> !one.report().getCluster().equals(latest.getCluster())))
            throw new IOException("the listed nodes belong to different clusters; check cluster.peers");
        if (folders.holdsWorlds()) {
            throw new ConfigException(folders.root() + " holds worlds, which joining node " + latest.getName()
                    + "'s cluster would replace. Give this node an empty folder, and import them. If this folder was"
                    + " recovered from that cluster, keep it, and empty the other nodes' instead");
        }
    }

    /** From a follower if there is one, since the leader has enough to do. */
    void copy() throws IOException {
        List<Peers.Seen> sources = new ArrayList<>(peers.of(identity.cluster(), folders.number()));
        sources.removeIf(one -> !one.report().getOpen());
        sources.sort(Comparator.comparing((Peers.Seen one) -> one.report().getState() != NodeReport.State.FOLLOWING)
                .thenComparingLong(one -> -one.report().getApplied()));
        if (identity.get().copied())
            sources.removeIf(one -> awaitsThisFounder(one.report().getEndSlot()));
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

    /** A copy from beyond a split would take away the worlds with which this node is to found the new group. */
    private boolean awaitsThisFounder(int group) {
        String heir = Identity.heir(identity.get().member(), group);
        return peers.leader(identity.cluster(), group).isEmpty()
                && !Files.exists(host.folders(group).root())
                && peers.of(identity.cluster(), group).stream()
                        .anyMatch(one -> one.report().containsMembers(heir));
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
            if (Company.mismatch(report, "") instanceof String cause)
                throw new IOException("node " + peer + " " + cause);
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

        ClusterNodes.Builder nodes = ClusterNodes.newBuilder();
        if (settings.listed().size() > COPIES) {
            nodes.setVersion(1);
            settings.listedByName()
                    .forEach((name, address) -> nodes.putNodes(
                            name,
                            ClusterNodes.Node.newBuilder().setAddress(address).build()));
        }
        host.settle(nodes.build());
        UUID cluster = UUID.randomUUID();
        folders.raft(new Volume(folders.disk()), cluster).format();
        identity.noteData(cluster, Math.min(COPIES, settings.listed().size()));
        LOG.info("Founded cluster {}", cluster);
    }
}
