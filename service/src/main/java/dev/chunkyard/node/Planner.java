package dev.chunkyard.node;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.peer.Company;
import dev.chunkyard.transport.Slots;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides what a cluster does next, from how it is now and nothing else, so whichever node plans can go on where another has
 * stopped. A group moves by gaining a fourth copy, and then losing the one that it needs least.
 */
final class Planner {
    /** A node. {@code fit} says that it can be reached, has no problem, and knows of groups. {@code wantedGroups} is 0 for as many as suit the nodes. */
    record Host(
            String name,
            String zone,
            boolean reachable,
            boolean fit,
            boolean leaving,
            boolean drained,
            long freeBytes,
            int wantedGroups) {}

    /** {@code doing} is empty once the cluster is spread. */
    record Plan(List<Step> steps, String doing) {}

    /** What a copy weighs besides its bytes, so that small groups are spread by their number. */
    private static final long EMPTY_WEIGHT = 64 << 20;

    private static final int LEAST_GROUPS = 18;

    private final Map<String, Host> hosts = new TreeMap<>();
    private final Map<String, Long> loads = new HashMap<>();
    private final Set<String> fetching = new HashSet<>();
    private final List<Host> staying;
    private final List<GroupView> groups;
    private final int copies;

    private Planner(List<Host> all, List<GroupView> groups) {
        this.groups = groups;
        all.forEach(host -> hosts.put(host.name(), host));
        staying = all.stream().filter(host -> !host.leaving()).toList();
        copies = Math.min(Company.COPIES, staying.size());
        for (GroupView group : groups) {
            Sets.union(group.members().keySet(), group.incoming())
                    .forEach(node -> loads.merge(node, weight(group), Long::sum));
            fetching.addAll(group.incoming());
        }
    }

    static Plan plan(Overview cluster) {
        if (!cluster.listed()) return new Plan(List.of(), "");
        List<Host> hosts = cluster.nodes().stream()
                .filter(Overview.Row::member)
                .map(row -> row.report() instanceof NodeReport report
                        ? new Host(
                                row.name(),
                                report.getZone(),
                                true,
                                report.getSpreads()
                                        && !report.getCluster().isEmpty()
                                        && row.problem().isEmpty(),
                                row.leaving(),
                                report.getDrained(),
                                report.getFreeBytes(),
                                report.getWantedGroups())
                        : new Host(row.name(), "?" + row.name(), false, false, row.leaving(), false, 0, 1))
                .toList();
        return plan(hosts, cluster.groups());
    }

    static Plan plan(List<Host> hosts, List<GroupView> groups) {
        return new Planner(hosts, groups).plan();
    }

    /** Three or more for each node, so that one leader more or less is a small part of its share. */
    static int groupsFor(int nodes) {
        if (nodes <= Company.COPIES) return 1;
        int count = LEAST_GROUPS;
        while (count < 3 * nodes) count *= 2;
        return count;
    }

    private Plan plan() {
        List<Step> steps = new ArrayList<>();
        for (GroupView group : groups) {
            if (group.leader() != null && group.incoming().isEmpty())
                mend(group).ifPresent(steps::add);
        }
        if (groups.stream().allMatch(group -> group.leader() != null)) {
            for (Host host : hosts.values()) {
                if (host.leaving() && !loads.containsKey(host.name())) steps.add(new Step.Forget(host.name()));
            }
        }
        String deferred = deferBusy(steps);
        String waiting = deferred.isEmpty() ? obstacle() : deferred;
        if (steps.isEmpty() && waiting.isEmpty()) {
            steps.addAll(splits(wantedGroups()));
            waiting = deferBusy(steps);
        }
        if (waiting.isEmpty() && groups.stream().anyMatch(group -> group.bytes() < 0)) waiting = "measuring the groups";
        if (steps.isEmpty() && waiting.isEmpty())
            intoAnotherZone().or(this::toALighterNode).ifPresent(steps::add);
        // Leaders would only be handed back and forth while groups move.
        if (steps.isEmpty() && fetching.isEmpty()) steps.addAll(new LeaderPlan(groups, this::mayLead).steps());
        if (steps.isEmpty()
                && waiting.isEmpty()
                && groups.stream().anyMatch(group -> stayingIn(group).size() < copies))
            waiting = "waiting for a node with enough free disk";
        return new Plan(steps, steps.isEmpty() ? waiting : steps.getFirst().toString());
    }

    /** Takes out the steps that would cut a command off, and says what they wait for. */
    private static String deferBusy(List<Step> steps) {
        String waiting = "";
        for (Step step : List.copyOf(steps)) {
            GroupView paused = switch (step) {
                case Step.Lead lead -> lead.group();
                case Step.Split split -> split.group();
                case Step.Invite _, Step.Drop _, Step.Forget _ -> null;
            };
            if (paused == null || !paused.busy()) continue;
            steps.remove(step);
            waiting = "waiting for a command in group " + paused.firstSlot() + " to end, such as an import";
        }
        return waiting;
    }

    /** Gives a group three copies on nodes that stay, and no other. */
    private Optional<Step> mend(GroupView group) {
        List<String> kept = stayingIn(group);
        long level = kept.stream().filter(group.level()::contains).count();
        for (String node : group.members().keySet()) {
            if (!kept.contains(node) && (level >= copies || !host(node).reachable())) return drop(group, node);
        }
        if (kept.size() < copies) {
            return targets(group)
                    .min(Comparator.comparing((Host host) -> zones(kept).contains(host.zone()))
                            .thenComparingLong(host -> load(host.name())))
                    .flatMap(host -> invite(group, host));
        }
        if (kept.size() == copies || level < copies) return Optional.empty();
        // One that has just joined is not level yet, and must not be the one that goes.
        return kept.stream()
                .filter(node -> level == kept.size() || !host(node).reachable())
                .max(Comparator.comparingInt(
                                (String node) -> zones(without(kept, node)).size())
                        .thenComparingLong(this::load))
                .flatMap(node -> drop(group, node));
    }

    private Optional<Step> drop(GroupView group, String node) {
        loads.merge(node, -weight(group), Long::sum);
        if (!node.equals(group.leader())) return Optional.of(new Step.Drop(group, node));
        return group.level().stream()
                .filter(other -> !other.equals(node) && mayLead(other))
                .findFirst()
                .map(next -> new Step.Lead(group, next));
    }

    /** A node fetches one group at a time. */
    private Optional<Step> invite(GroupView group, Host host) {
        if (!fetching.add(host.name())) return Optional.empty();
        loads.merge(host.name(), weight(group), Long::sum);
        return Optional.of(new Step.Invite(group, host.name()));
    }

    /** Why it would be unwise to split or move a group now, or empty. */
    private String obstacle() {
        for (GroupView group : groups) {
            for (String node : group.incoming()) return new Step.Invite(group, node).toString();
        }
        for (Host host : staying) {
            if (!host.fit()) return "waiting for node " + host.name();
        }
        for (GroupView group : groups) {
            if (group.leader() == null || !group.level().equals(group.members().keySet()))
                return "waiting for group " + group.firstSlot();
            if (stayingIn(group).size() < group.members().size())
                return "waiting for a node that can take group " + group.firstSlot();
        }
        return "";
    }

    /** The most that a majority wants, since one node's typo must not split the groups for good. */
    private int wantedGroups() {
        return staying.stream()
                .mapToInt(host -> host.wantedGroups() > 0 ? host.wantedGroups() : groupsFor(staying.size()))
                .sorted()
                .skip((staying.size() - 1) / 2)
                .findFirst()
                .orElse(1);
    }

    /** Each gives off its last share only, since its worlds wait while the folders of that share move. */
    private List<Step> splits(int wanted) {
        List<Step> steps = new ArrayList<>();
        for (GroupView group : groups) {
            IntStream.range(1, wanted)
                    .map(share -> share * Slots.COUNT / wanted)
                    .filter(at -> group.firstSlot() < at && at < group.endSlot())
                    .max()
                    .ifPresent(at -> steps.add(new Step.Split(group, at)));
        }
        return steps.subList(0, Math.clamp(wanted - groups.size(), 0, steps.size()));
    }

    private Optional<Step> intoAnotherZone() {
        for (GroupView group : groups) {
            Set<String> zones = zones(stayingIn(group));
            if (zones.size() >= copies) continue;
            if (targets(group)
                            .filter(host -> !zones.contains(host.zone()))
                            .min(Comparator.comparingLong(host -> load(host.name())))
                            .orElse(null)
                    instanceof Host host) return invite(group, host);
        }
        return Optional.empty();
    }

    /** The move that evens the nodes most. One that gains little is not made, so that growing worlds do not go back and forth. */
    private Optional<Step> toALighterNode() {
        Step best = null;
        double bestGain = 0;
        for (GroupView group : groups) {
            List<String> members = stayingIn(group);
            long weight = weight(group);
            for (Host to : targets(group).toList()) {
                for (String from : members) {
                    long gap = load(from) - load(to.name());
                    double gain = (double) weight * (gap - weight);
                    if (gap <= weight * 3 / 2 || gain <= bestGain) continue;
                    if (Sets.union(zones(without(members, from)), Set.of(to.zone()))
                                    .size()
                            < zones(members).size()) continue;
                    best = new Step.Invite(group, to.name());
                    bestGain = gain;
                }
            }
        }
        return Optional.ofNullable(best);
    }

    private Stream<Host> targets(GroupView group) {
        return staying.stream()
                .filter(host -> host.fit()
                        && !group.members().containsKey(host.name())
                        && host.freeBytes() > 2 * group.bytes());
    }

    private boolean mayLead(String node) {
        return host(node).fit() && !host(node).drained() && !host(node).leaving();
    }

    private List<String> stayingIn(GroupView group) {
        return group.members().keySet().stream()
                .filter(node -> !host(node).leaving())
                .toList();
    }

    private Set<String> zones(List<String> nodes) {
        return nodes.stream().map(node -> host(node).zone()).collect(Collectors.toSet());
    }

    private Host host(String name) {
        return requireNonNull(hosts.get(name));
    }

    private long load(String node) {
        return loads.getOrDefault(node, 0L);
    }

    private static List<String> without(List<String> nodes, String node) {
        return nodes.stream().filter(other -> !other.equals(node)).toList();
    }

    private static long weight(GroupView group) {
        return EMPTY_WEIGHT + Math.max(0, group.bytes());
    }
}
