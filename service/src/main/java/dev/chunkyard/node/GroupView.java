package dev.chunkyard.node;

import com.google.common.collect.Sets;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.transport.Slots;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One group, by what its nodes said last. Nodes are given by name.
 *
 * @param leader null unless one takes calls
 * @param members with their addresses
 * @param voting the members that can vote and store entries now
 * @param level those of them that have caught up, and have no problem
 * @param incoming the nodes that are getting a copy
 * @param bytes -1 until it is measured
 * @param forming whether it is a new cluster's, and still lacks members
 * @param busy whether its leader runs a long command, and so is to stay
 */
public record GroupView(
        int firstSlot,
        int endSlot,
        @Nullable String leader,
        SortedMap<String, String> members,
        long membersIndex,
        Set<String> voting,
        Set<String> level,
        Set<String> incoming,
        long committed,
        long worlds,
        long bytes,
        boolean forming,
        boolean busy) {
    /** More than a group logs between two greetings. */
    private static final int LEVEL_ENTRIES = 3000;

    /** All slots, in order. Those of which no node tells are a group without members. */
    static List<GroupView> all(List<NodeReport> nodes) {
        NavigableMap<Integer, List<NodeReport>> copies = nodes.stream()
                .flatMap(Peers::copies)
                .collect(Collectors.groupingBy(NodeReport::getGroup, TreeMap::new, Collectors.toList()));
        List<GroupView> groups = new ArrayList<>();
        for (int first = 0; first < Slots.COUNT; first = groups.getLast().endSlot())
            groups.add(of(
                    first,
                    Objects.requireNonNullElse(copies.higherKey(first), Slots.COUNT),
                    copies.getOrDefault(first, List.of())));
        return groups;
    }

    private static GroupView of(int first, int next, List<NodeReport> copies) {
        NodeReport latest = copies.stream()
                .max(Comparator.comparing((NodeReport copy) -> copy.getMembersCount() > 0)
                        .thenComparingLong(NodeReport::getMembersIndex)
                        .thenComparingLong(NodeReport::getCommitted))
                .orElse(NodeReport.getDefaultInstance());
        Optional<NodeReport> leader = copies.stream()
                .filter(copy -> copy.getState() == NodeReport.State.LEADING)
                .max(Comparator.comparingLong(NodeReport::getTerm));
        SortedMap<String, String> members = new TreeMap<>();
        latest.getMembersMap().forEach((member, address) -> members.put(Peer.nameOf(member), address));
        Predicate<NodeReport> voting = copy -> latest.containsMembers(copy.getMember()) && copy.getTerm() > 0;
        Predicate<NodeReport> level =
                copy -> (copy.getState() == NodeReport.State.FOLLOWING || copy.getState() == NodeReport.State.LEADING)
                        && copy.getProblem().isEmpty()
                        && latest.getCommitted() - copy.getApplied() < LEVEL_ENTRIES;
        NodeReport measured = leader.orElse(latest);
        return new GroupView(
                first,
                copies.stream()
                        .mapToInt(NodeReport::getEndSlot)
                        .filter(end -> end > first)
                        .reduce(next, Math::min),
                leader.map(NodeReport::getName).orElse(null),
                members,
                latest.getMembersIndex(),
                names(copies, voting),
                names(copies, voting.and(level)),
                names(copies, NodeReport::getIncoming),
                latest.getCommitted(),
                measured.getWorlds(),
                measured.hasBytes() ? measured.getBytes() : -1,
                latest.getAwaited() > 0,
                leader.filter(NodeReport::getBusy).isPresent());
    }

    /** Why it takes no saves, to follow its name. Empty if it does. */
    public String problem() {
        if (leader != null) return "";
        if (forming) return "has not formed yet";
        if (members.isEmpty()) return "has no member that is running";
        if (voting.size() > members.size() / 2) return "is electing a leader";
        return "has no majority: " + voting.size() + " of its " + members.size() + " members can be reached, and "
                + (members.size() / 2 + 1) + " are needed. Missing: "
                + String.join(", ", Sets.difference(members.keySet(), voting));
    }

    private static Set<String> names(List<NodeReport> copies, Predicate<NodeReport> wanted) {
        return copies.stream().filter(wanted).map(NodeReport::getName).collect(Collectors.toCollection(TreeSet::new));
    }
}
