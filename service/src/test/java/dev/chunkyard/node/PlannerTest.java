package dev.chunkyard.node;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.chunkyard.transport.Slots;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToDoubleBiFunction;
import org.junit.jupiter.api.Test;

/** Runs the planner's steps on a model of a cluster, which refuses any that would be unsafe. */
class PlannerTest {
    private static final class Model {
        final Map<String, Planner.Host> hosts = new TreeMap<>();
        final NavigableMap<Integer, List<String>> members =
                new TreeMap<>(Map.of(0, new ArrayList<>(List.of("n0", "n1", "n2"))));
        final long[] slotBytes = new long[Slots.COUNT];
        int copied;
        int busy = -1;

        void add(int node, String zone) {
            hosts.put("n" + node, new Planner.Host("n" + node, zone, true, true, false, false, Long.MAX_VALUE, 0));
        }

        void remove(String node, boolean dead) {
            hosts.put(
                    node, new Planner.Host(node, hosts.get(node).zone(), !dead, !dead, true, false, Long.MAX_VALUE, 0));
            // The first member leads.
            if (dead)
                members.values().stream()
                        .filter(group -> group.getFirst().equals(node))
                        .forEach(group -> Collections.rotate(group, 1));
        }

        List<GroupView> groups() {
            return members.entrySet().stream()
                    .map(group -> {
                        int first = group.getKey(),
                                end = Objects.requireNonNullElse(members.higherKey(first), Slots.COUNT);
                        SortedMap<String, String> addresses = new TreeMap<>(Maps.toMap(group.getValue(), node -> node));
                        Set<String> live = Sets.filter(
                                addresses.keySet(), node -> hosts.get(node).reachable());
                        return new GroupView(
                                first,
                                end,
                                group.getValue().getFirst(),
                                addresses,
                                0,
                                live,
                                live,
                                Set.of(),
                                0,
                                0,
                                Arrays.stream(slotBytes, first, end).sum(),
                                false,
                                first == busy);
                    })
                    .toList();
        }

        void settle() {
            for (int round = 0; round < 5000; round++) {
                Planner.Plan plan = Planner.plan(List.copyOf(hosts.values()), groups());
                if (plan.doing().isEmpty()) return;
                assertThat(plan.steps()).as(plan.doing()).isNotEmpty().allSatisfy(this::take);
            }
            throw new AssertionError("it does not settle");
        }

        private void take(Step step) {
            switch (step) {
                case Step.Invite(GroupView group, String node) -> {
                    assertThat(members.get(group.firstSlot())).doesNotContain(node);
                    members.get(group.firstSlot()).add(node);
                    copied++;
                }
                case Step.Drop(GroupView group, String node) -> {
                    assertThat(group.leader()).isNotEqualTo(node);
                    if (hosts.get(node).reachable()) assertThat(group.level()).hasSizeGreaterThan(3);
                    members.get(group.firstSlot()).remove(node);
                }
                case Step.Lead(GroupView group, String node) ->
                    Collections.swap(
                            members.get(group.firstSlot()),
                            0,
                            members.get(group.firstSlot()).indexOf(node));
                case Step.Split(GroupView group, int at) ->
                    members.put(at, new ArrayList<>(members.get(group.firstSlot())));
                case Step.Forget(String node) -> {
                    assertThat(members.values()).noneMatch(group -> group.contains(node));
                    hosts.remove(node);
                }
            }
        }

        void checkEven(String what, double share, ToDoubleBiFunction<GroupView, String> part) {
            double[] parts = hosts.keySet().stream()
                    .mapToDouble(node -> groups().stream()
                            .mapToDouble(group -> part.applyAsDouble(group, node))
                            .sum())
                    .toArray();
            double even = Arrays.stream(parts).average().orElseThrow();
            assertThat(Arrays.stream(parts).boxed())
                    .as(what + " on " + hosts.size() + " nodes")
                    .allMatch(one -> Math.abs(one - even) <= share * even);
        }
    }

    @Test
    void aClusterThatGrowsAndShrinksStaysEvenAndMovesLittle() {
        Random random = new Random(1);
        Model model = new Model();
        Arrays.setAll(model.slotBytes, _ -> random.nextLong(20 << 20));
        for (int node = 0; node < 3; node++) model.add(node, "");
        model.settle();
        assertThat(model.members).hasSize(1);
        for (int node = 3; node < 20; node++) {
            model.add(node, "");
            model.copied = 0;
            model.settle();
            checkEven(model);
            assertThat(model.copied).isLessThanOrEqualTo(2 * 3 * model.members.size() / model.hosts.size());
        }
        while (model.hosts.size() > 3) {
            model.remove(
                    List.copyOf(model.hosts.keySet()).get(random.nextInt(model.hosts.size())), random.nextBoolean());
            model.settle();
            checkEven(model);
        }
    }

    @Test
    void copiesLieInDifferentZonesWhereThereAreEnough() {
        for (int zones = 2; zones <= 4; zones++) {
            Model model = new Model();
            for (int node = 0; node < 12; node++) model.add(node, "zone" + node * zones / 12);
            model.settle();
            for (List<String> group : model.members.values())
                assertThat(group.stream()
                                .map(node -> model.hosts.get(node).zone())
                                .distinct())
                        .hasSize(Math.min(3, zones));
            checkEven(model);
        }
    }

    @Test
    void theNodesOfOneLargeWorldHoldLittleElse() {
        Model model = new Model();
        Arrays.fill(model.slotBytes, 1 << 20);
        model.slotBytes[7] = 100L << 30;
        for (int node = 0; node < 6; node++) model.add(node, "");
        model.settle();
        assertThat(model.members.tailMap(1).values())
                .allMatch(group -> Collections.disjoint(group, model.members.get(0)));
    }

    @Test
    void nothingIsCopiedWhileANodeIsAway() {
        Model model = new Model();
        for (int node = 0; node < 5; node++) model.add(node, "");
        model.settle();
        model.add(5, "");
        model.hosts.put("n4", new Planner.Host("n4", "", false, false, false, false, 0, 0));
        Planner.Plan plan = Planner.plan(List.copyOf(model.hosts.values()), model.groups());
        assertThat(plan.steps()).allMatch(Step.Lead.class::isInstance);
    }

    @Test
    void groupsAreSplitOnlyAsFarAsAMajorityWants() {
        Model model = new Model();
        for (int wanted : List.of(6, 6, 80, 80)) {
            String name = "n" + model.hosts.size();
            model.hosts.put(name, new Planner.Host(name, "", true, true, false, false, Long.MAX_VALUE, wanted));
        }
        model.settle();
        assertThat(model.members).hasSize(6);
        model.add(4, "");
        model.settle();
        assertThat(model.members).hasSize(18);
    }

    @Test
    void aGroupThatRunsACommandIsNotSplitAndKeepsItsLeader() {
        Model model = new Model();
        for (int node = 0; node < 4; node++) model.add(node, "");
        model.busy = 0;
        Planner.Plan plan = Planner.plan(List.copyOf(model.hosts.values()), model.groups());
        assertThat(plan.steps()).isEmpty();
        assertThat(plan.doing()).contains("a command in group 0");

        model.busy = -1;
        model.settle();
        model.members.values().forEach(Collections::sort);
        String leader = model.members.get(0).getFirst();
        model.busy = 0;
        model.settle();
        assertThat(model.members.get(0)).startsWith(leader);
        checkEven(model);
    }

    private static void checkEven(Model model) {
        assertThat(model.members.values()).allMatch(group -> group.size() == 3);
        model.checkEven(
                "disk", 0.25, (group, node) -> group.members().containsKey(node) ? (double) group.bytes() + 1 : 0);
        model.checkEven("leaders", 0.25, (group, node) -> node.equals(group.leader()) ? 1 : 0);
    }
}
