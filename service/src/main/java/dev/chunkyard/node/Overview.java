package dev.chunkyard.node;

import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.peer.Company;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.Peers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cluster as one node sees it.
 *
 * @param listed whether it has a list of its nodes. Until then it is one group, whose members those are.
 */
public record Overview(String cluster, boolean listed, List<Row> nodes, List<GroupView> groups) {
    /**
     * One node.
     *
     * @param report null if it cannot be reached
     * @param lag the committed entries of its groups that it has not applied
     */
    public record Row(
            String name,
            String peerAddress,
            @Nullable NodeReport report,
            boolean member,
            boolean leaving,
            long lag,
            String problem) {
        /** That of the copy which is furthest from serving. Null if it cannot be reached. */
        public NodeReport.@Nullable State state() {
            if (report == null) return null;
            Set<NodeReport.State> states =
                    Peers.copies(report).map(NodeReport::getState).collect(Collectors.toSet());
            return Stream.of(
                            NodeReport.State.COPYING,
                            NodeReport.State.CATCHING_UP,
                            NodeReport.State.NO_LEADER,
                            NodeReport.State.LEADING,
                            NodeReport.State.FOLLOWING)
                    .filter(states::contains)
                    .findFirst()
                    .orElse(NodeReport.State.WAITING);
        }
    }

    static Overview of(NodeSettings settings, NodeReport own, Peers peers) {
        List<Peers.Seen> others = peers.of(own.getCluster());
        List<NodeReport> reports = Stream.concat(Stream.of(own), others.stream().map(Peers.Seen::report))
                .toList();
        List<GroupView> groups = GroupView.all(reports);
        ClusterNodes listed = peers.nodes();
        Map<String, String> members = new TreeMap<>();
        groups.forEach(group -> members.putAll(group.members()));
        listed.getNodesMap().forEach((name, node) -> members.put(name, node.getAddress()));
        Map<String, String> addresses =
                new TreeMap<>(members.isEmpty() || groups.getFirst().forming() ? settings.listedByName() : Map.of());
        addresses.putAll(members);
        addresses.put(own.getName(), settings.self().address().toString());
        others.forEach(one -> addresses.putIfAbsent(one.report().getName(), one.address()));

        List<Row> rows = new ArrayList<>();
        addresses.forEach((name, address) -> {
            Peers.Heard heard = name.equals(own.getName()) ? new Peers.Heard(address, own, "") : peers.heard(address);
            boolean member = members.containsKey(name);
            boolean leaving = member
                    && listed.getVersion() > 0
                    && (!(listed.getNodesMap().get(name) instanceof ClusterNodes.Node node) || node.getLeaving());
            if (!(heard.report() instanceof NodeReport report))
                rows.add(new Row(name, address, null, member, leaving, 0, heard.problem()));
            else if (Company.mismatch(report, own.getCluster()) instanceof String cause)
                rows.add(new Row(name, address, null, member, leaving, 0, "it " + cause));
            else rows.add(new Row(name, address, report, member, leaving, lag(report, groups), problem(report)));
        });
        String cluster = reports.stream()
                .map(NodeReport::getCluster)
                .filter(id -> !id.isEmpty())
                .findFirst()
                .orElse("");
        return new Overview(cluster, listed.getVersion() > 0, rows, groups);
    }

    /** Why some or all worlds take no saves, or empty. */
    public String problem() {
        List<GroupView> stopped =
                groups.stream().filter(group -> group.leader() == null).toList();
        if (stopped.isEmpty()) return "";
        if (cluster.isEmpty()) return "the cluster has not formed yet";
        return problem(stopped.getFirst())
                + (stopped.size() > 1
                        ? ". " + stopped.size() + " of the " + groups.size() + " groups take no saves"
                        : "");
    }

    String problem(GroupView group) {
        return (groups.size() == 1 ? "the cluster " : "group " + group.firstSlot() + " ") + group.problem();
    }

    GroupView withSlot(int slot) {
        return groups.stream()
                .filter(group -> slot < group.endSlot())
                .findFirst()
                .orElse(groups.getLast());
    }

    Optional<Row> node(String name) {
        return nodes.stream().filter(row -> row.name().equals(name)).findAny();
    }

    /** The groups of which a node is a member. */
    public List<GroupView> heldBy(String node) {
        return groups.stream()
                .filter(group -> group.members().containsKey(node))
                .toList();
    }

    private static long lag(NodeReport node, List<GroupView> groups) {
        Map<Integer, Long> committed =
                groups.stream().collect(Collectors.toMap(GroupView::firstSlot, GroupView::committed));
        return Peers.copies(node)
                .mapToLong(copy -> Math.max(0, committed.getOrDefault(copy.getGroup(), 0L) - copy.getApplied()))
                .sum();
    }

    private static String problem(NodeReport node) {
        if (!node.getProblem().isEmpty()) return node.getProblem();
        return node.getGroupsList().stream()
                .filter(copy -> !copy.getProblem().isEmpty())
                .map(copy -> "in group " + copy.getGroup() + ", " + copy.getProblem())
                .findFirst()
                .orElse("");
    }
}
