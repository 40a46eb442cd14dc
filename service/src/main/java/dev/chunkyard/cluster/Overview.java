package dev.chunkyard.cluster;

import dev.chunkyard.command.NodeReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cluster as one node sees it.
 *
 * @param problem why it takes no saves, or empty
 */
public record Overview(String cluster, List<Row> nodes, String problem) {
    /**
     * One node.
     *
     * @param report null if it cannot be reached
     */
    public record Row(
            String name, String peerAddress, @Nullable NodeReport report, boolean member, long lag, String problem) {
        /** Whether it can vote and store entries now. */
        boolean counts() {
            return member && report != null && report.getTerm() > 0;
        }
    }

    static Overview of(NodeSettings settings, NodeReport own, Peers peers) {
        NodeReport latest = Stream.concat(
                        Stream.of(own), peers.of(own.getCluster()).stream().map(Peers.Seen::report))
                .max(Comparator.comparing((NodeReport report) -> report.getMembersCount() > 0)
                        .thenComparingLong(NodeReport::getMembersIndex)
                        .thenComparingLong(NodeReport::getCommitted))
                .orElseThrow();
        Map<String, String> addresses = new TreeMap<>();
        if (latest.getMembersCount() == 0 || latest.getAwaited() > 0) addresses.putAll(settings.listedByName());
        latest.getMembersMap().forEach((member, address) -> addresses.put(Peer.nameOf(member), address));
        addresses.put(own.getName(), settings.self().address().toString());
        peers.of(own.getCluster())
                .forEach(one -> addresses.putIfAbsent(one.report().getName(), one.address()));

        List<Row> rows = new ArrayList<>();
        addresses.forEach((name, address) -> {
            Peers.Heard heard = name.equals(own.getName()) ? new Peers.Heard(address, own, "") : peers.heard(address);
            if (heard.report() instanceof NodeReport report) {
                String mismatch = Entrance.mismatch(report, own.getCluster());
                rows.add(new Row(
                        name,
                        address,
                        mismatch == null ? report : null,
                        latest.containsMembers(report.getMember()),
                        Math.max(0, latest.getCommitted() - report.getApplied()),
                        mismatch == null ? report.getProblem() : "it " + mismatch));
            } else {
                boolean member = latest.getMembersMap().containsValue(address);
                rows.add(new Row(name, address, null, member, 0, heard.problem()));
            }
        });
        return new Overview(latest.getCluster(), rows, problem(rows, latest));
    }

    /** The members that can vote and store entries now. */
    long reachable() {
        return nodes.stream().filter(Row::counts).count();
    }

    private static String problem(List<Row> rows, NodeReport latest) {
        if (rows.stream()
                .anyMatch(row ->
                        row.report() instanceof NodeReport report && report.getState() == NodeReport.State.LEADING))
            return "";
        if (latest.getCluster().isEmpty() || latest.getAwaited() > 0) return "the cluster has not formed yet";
        if (latest.getMembersCount() == 0) return "no member of the cluster is running";
        long reachable = rows.stream().filter(Row::counts).count();
        if (reachable > latest.getMembersCount() / 2) return "the cluster is electing a leader";
        return "the cluster has no majority: " + reachable + " of its " + latest.getMembersCount()
                + " members can be reached, and "
                + (latest.getMembersCount() / 2 + 1) + " are needed. Missing: "
                + rows.stream().filter(row -> !row.counts()).map(Row::name).collect(Collectors.joining(", "));
    }
}
