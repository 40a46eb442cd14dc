package dev.chunkyard.node;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;
import dev.chunkyard.cluster.GroupCopy;
import dev.chunkyard.cluster.OpenWorlds;
import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Greeting;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.command.PeerOrder;
import dev.chunkyard.peer.Company;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the first group's leader does for the whole cluster: it keeps the list of nodes, and carries out the {@link Planner}'s steps. */
public final class Coordinator {
    private static final Duration PATIENCE = Duration.ofSeconds(15);
    private static final Logger LOG = LoggerFactory.getLogger(Coordinator.class);

    private final ReentrantLock listing = new ReentrantLock();
    private final NodeSettings settings;
    private final Peers peers;
    private final GroupCopy first;
    private final Supplier<Overview> known;
    private final Supplier<Overview> survey;
    private final Map<Class<?>, Counter> steps = new HashMap<>();
    private String lastFailure = "";

    /** {@code survey} asks every node afresh. */
    Coordinator(
            NodeSettings settings,
            Peers peers,
            GroupCopy first,
            Supplier<Overview> known,
            Supplier<Overview> survey,
            MeterRegistry registry) {
        this.settings = settings;
        this.peers = peers;
        this.first = first;
        this.known = known;
        this.survey = survey;
        for (Class<?> kind : Step.class.getPermittedSubclasses()) {
            steps.put(
                    kind,
                    Counter.builder("chunkyard.cluster.steps")
                            .description("What this node has ordered, to spread the groups")
                            .tag("kind", kind.getSimpleName().toLowerCase(Locale.ROOT))
                            .register(registry));
        }
    }

    /** Lists a node that is running and waiting, or keeps one that was leaving. */
    public void add(Peer peer) throws IOException {
        if (settings.tls() == null && !peer.isLoopback())
            throw Refusal.precondition("nodes beyond loopback need mutual TLS; see cluster.tls.certificate");
        String address = peer.address().toString();
        Overview now = confirmed();
        for (Overview.Row row : now.nodes()) {
            boolean sameName = row.name().equals(peer.name()),
                    sameAddress = row.peerAddress().equals(address);
            if (row.member() && (sameName || sameAddress) && !(row.leaving() && sameName && sameAddress))
                throw new Refusal(Refusal.Kind.EXISTS, row.name() + "=" + row.peerAddress() + " is a member already");
        }
        Peers.Heard heard = peers.greet(address, Greeting.getDefaultInstance());
        if (!(heard.report() instanceof NodeReport report))
            throw Refusal.precondition("node " + peer + " cannot be reached (" + heard.problem() + "); start it first");
        if (Company.mismatch(report, now.cluster()) instanceof String cause)
            throw Refusal.precondition("node " + peer + " " + cause
                    + ". A new node needs this release, an empty folder, and a member in its cluster.peers");
        if (!report.getName().equals(peer.name())
                || !address.equals(report.getListedMap().get(peer.name())))
            throw Refusal.precondition("that node calls itself " + report.getName() + "="
                    + report.getListedMap().get(report.getName()));
        checkUpgraded(report);
        changeList(
                now,
                nodes -> nodes.putNodes(
                        peer.name(),
                        ClusterNodes.Node.newBuilder().setAddress(address).build()));
    }

    /** Has a node's groups moved away, and the node then forgotten. */
    public void remove(String name) throws IOException {
        Overview now = confirmed();
        Overview.Row row = member(now, name);
        boolean last =
                now.nodes().stream().noneMatch(other -> other.member() && !other.leaving() && !other.equals(row));
        String refusal = "without node " + name + " no majority would be left; see `chunkyard cluster status`";
        Set<String> reachable = now.nodes().stream()
                .filter(node -> node.report() != null)
                .map(Overview.Row::name)
                .collect(Collectors.toSet());
        if (last
                || dependsOn(
                        now, name, group -> Sets.intersection(group.members().keySet(), reachable)))
            throw Refusal.precondition(refusal);
        // This passes, as when a group has just been split off.
        if (dependsOn(now, name, GroupView::voting)) throw new IOException("for now, " + refusal);
        changeList(
                now,
                nodes -> nodes.putNodes(
                        name,
                        ClusterNodes.Node.newBuilder()
                                .setAddress(row.peerAddress())
                                .setLeaving(true)
                                .build()));
    }

    public void drain(String name) throws IOException {
        Overview now = confirmed();
        Overview.Row row = member(now, name);
        Predicate<String> couldLead = other -> !other.equals(name)
                && now.node(other)
                        .map(Overview.Row::report)
                        .filter(report -> !report.getDrained())
                        .isPresent();
        if (!now.heldBy(name).stream().allMatch(group -> group.voting().stream().anyMatch(couldLead)))
            throw Refusal.precondition("no other node could lead; see `chunkyard cluster status`");
        order(row.peerAddress(), PeerOrder.newBuilder().setDrain(true));
    }

    /** Takes the next steps, if this node is the one to. */
    void step() {
        if (first.serving() == null) return;
        try {
            Overview last = known.get();
            if (!last.listed() && wantsGroups(last)) changeList(confirmed(), _ -> {});
            if (Planner.plan(last).steps().isEmpty()) return;
            Overview now = confirmed();
            for (Step step : Planner.plan(now).steps()) take(now, step);
            lastFailure = "";
        } catch (IOException | RuntimeException e) {
            String failure = String.valueOf(e.getMessage());
            if (!failure.equals(lastFailure))
                LOG.warn("A step in spreading the groups failed, and will be planned again: {}", failure);
            lastFailure = failure;
        }
    }

    /** Whether some group would lack a majority without a node, if only these members counted. */
    private static boolean dependsOn(Overview cluster, String node, Function<GroupView, Set<String>> counted) {
        return cluster.heldBy(node).stream()
                .anyMatch(group -> group.members().size() > 1
                        && Sets.difference(counted.apply(group), Set.of(node)).size()
                                <= (group.members().size() - 1) / 2);
    }

    /** Whether a majority is set to more than one group. */
    private static boolean wantsGroups(Overview cluster) {
        List<Overview.Row> members =
                cluster.nodes().stream().filter(Overview.Row::member).toList();
        return members.stream()
                        .filter(row -> row.report() instanceof NodeReport report && report.getWantedGroups() > 1)
                        .count()
                > members.size() / 2;
    }

    private void take(Overview now, Step step) throws IOException {
        PeerOrder.Builder order = PeerOrder.newBuilder();
        switch (step) {
            case Step.Invite(GroupView group, String node) ->
                order(
                        member(now, node).peerAddress(),
                        order.setGroup(group.firstSlot()).setInvite(node));
            case Step.Drop(GroupView group, String node) ->
                order(group, order.setDrop(node).setMembersIndex(group.membersIndex()));
            case Step.Lead(GroupView group, String node) -> order(group, order.setLead(node));
            case Step.Split(GroupView group, int at) -> order(group, order.setSplit(at));
            case Step.Forget(String node) ->
                changeList(now, nodes -> {
                    if (nodes.getNodesOrDefault(node, ClusterNodes.Node.getDefaultInstance())
                                    instanceof ClusterNodes.Node listed
                            && listed.getLeaving()) nodes.removeNodes(node);
                });
        }
        LOG.info("Spreading the groups: {}", step);
        requireNonNull(steps.get(step.getClass())).increment();
    }

    /** The first list is that of the one group's members. A release that knows no such list would stop at it. */
    private void changeList(Overview now, Consumer<ClusterNodes.Builder> change) throws IOException {
        try (var _ = Locked.hold(listing)) {
            OpenWorlds worlds = first.confirmLeading();
            // A node that was upgraded late may lack the list in its own copy.
            ClusterNodes.Builder nodes = Comparators.max(
                    worlds.placement().nodes(), peers.nodes(), Comparator.comparingLong(ClusterNodes::getVersion))
                    .toBuilder();
            if (nodes.getVersion() == 0) {
                for (Overview.Row row : now.nodes()) {
                    if (!row.member()) continue;
                    if (row.report() instanceof NodeReport report) checkUpgraded(report);
                    nodes.putNodes(
                            row.name(),
                            ClusterNodes.Node.newBuilder()
                                    .setAddress(row.peerAddress())
                                    .build());
                }
            }
            change.accept(nodes);
            worlds.proposer().commit(Command.newBuilder().setSetNodes(nodes.setVersion(nodes.getVersion() + 1)));
        }
    }

    private Overview confirmed() throws IOException {
        first.confirmLeading();
        return survey.get();
    }

    private void order(GroupView group, PeerOrder.Builder order) throws IOException {
        order(requireNonNull(group.members().get(group.leader())), order.setGroup(group.firstSlot()));
    }

    private void order(String address, PeerOrder.Builder order) throws IOException {
        peers.call(address, PeerCalls.ORDER, order.setCluster(peers.cluster()).build(), PATIENCE);
    }

    private static void checkUpgraded(NodeReport node) {
        if (!node.getSpreads())
            throw Refusal.precondition(
                    "node " + node.getName() + " runs a release that knows no groups; upgrade it first");
    }

    private static Overview.Row member(Overview cluster, String name) {
        return cluster.node(name)
                .filter(Overview.Row::member)
                .orElseThrow(() -> Refusal.notFound("the cluster has no node " + Names.quote(name)));
    }
}
