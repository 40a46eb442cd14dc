package dev.chunkyard.node;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Evens out the leaders. Only a member can lead, so it may take a chain of hand-overs to reach a node that leads too few. */
record LeaderPlan(List<GroupView> groups, Predicate<String> mayLead) {
    /** The shortest chain from the busiest node that has one, or nothing. */
    List<Step> steps() {
        Map<String, List<GroupView>> led = groups.stream()
                .filter(group -> group.leader() != null)
                .collect(Collectors.groupingBy(
                        group -> requireNonNull(group.leader()), TreeMap::new, Collectors.toList()));
        return led.entrySet().stream()
                .sorted(Comparator.comparingInt(node -> -node.getValue().size()))
                .map(node -> chain(node.getKey(), node.getValue().size() - 2, led))
                .filter(chain -> !chain.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    private List<Step> chain(String from, int mostLed, Map<String, List<GroupView>> led) {
        Map<String, List<Step>> ways = new HashMap<>(Map.of(from, List.of()));
        for (Queue<String> next = new ArrayDeque<>(List.of(from)); next.poll() instanceof String node; ) {
            for (GroupView group : led.getOrDefault(node, List.of())) {
                if (group.busy()) continue;
                for (String other : group.level()) {
                    if (!mayLead.test(other) || ways.containsKey(other)) continue;
                    List<Step> way = new ArrayList<>(requireNonNull(ways.get(node)));
                    way.add(new Step.Lead(group, other));
                    if (led.getOrDefault(other, List.of()).size() <= mostLed) return way;
                    ways.put(other, way);
                    next.add(other);
                }
            }
        }
        return List.of();
    }
}
