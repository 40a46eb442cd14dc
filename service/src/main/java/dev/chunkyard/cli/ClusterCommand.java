package dev.chunkyard.cli;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Empty;
import dev.chunkyard.peer.Company;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.v1.ClusterInfo;
import dev.chunkyard.v1.ClusterServiceGrpc;
import dev.chunkyard.v1.GroupInfo;
import dev.chunkyard.v1.NodeInfo;
import dev.chunkyard.v1.NodeName;
import dev.chunkyard.world.Names;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "cluster",
        description = "See and change the nodes of a cluster.",
        subcommands = {
            ClusterCommand.Show.class,
            ClusterCommand.Add.class,
            ClusterCommand.Remove.class,
            ClusterCommand.Drain.class,
            RecoverCommand.class
        })
final class ClusterCommand {
    record Row(
            String name,
            String state,
            boolean member,
            boolean drained,
            boolean leaving,
            List<Integer> groups,
            List<Integer> leads,
            long bytes,
            long freeBytes,
            String zone,
            @Nullable Long lag,
            String address,
            String peerAddress,
            String version,
            String problem) {
        static Row of(NodeInfo node) {
            return new Row(
                    node.getName(),
                    node.getState().name().toLowerCase(Locale.ROOT).replace('_', '-'),
                    node.getMember(),
                    node.getDrained(),
                    node.getLeaving(),
                    node.getGroupsList(),
                    node.getLeadsList(),
                    node.getBytes(),
                    node.getFreeBytes(),
                    node.getZone(),
                    node.getState() == NodeInfo.State.UNREACHABLE ? null : node.getLag(),
                    node.getAddress(),
                    node.getPeerAddress(),
                    node.getVersion(),
                    node.getProblem());
        }

        List<Object> cells() {
            return List.of(
                    name,
                    state + (drained ? ", drained" : ""),
                    leaving ? "leaving" : member ? "yes" : "no",
                    zone,
                    groups.size(),
                    leads.size(),
                    lag == null ? "" : size(bytes),
                    lag == null ? "" : size(freeBytes),
                    Objects.toString(lag, ""),
                    address,
                    peerAddress,
                    version,
                    problem);
        }
    }

    record GroupRow(
            int group, int endSlot, String leader, List<String> members, long worlds, long bytes, String problem) {
        static GroupRow of(GroupInfo group) {
            return new GroupRow(
                    group.getFirstSlot(),
                    group.getEndSlot(),
                    group.getLeader(),
                    group.getMembersList(),
                    group.getWorlds(),
                    group.getBytes(),
                    group.getProblem());
        }

        List<Object> cells() {
            return List.of(group, leader, String.join(",", members), worlds, size(bytes), problem);
        }
    }

    record Shown(
            String cluster,
            boolean available,
            String problem,
            String spreading,
            List<Row> nodes,
            List<GroupRow> groups) {}

    record Changed(String node) {}

    private static final Duration POLL = Duration.ofMillis(200);

    /** How often a step is tried that waits for a change of leader. */
    private static final int TRIES = 75;

    private ClusterCommand() {}

    @Command(
            name = "status",
            description = "Show each node, and what is wrong. Exits with 6 if some worlds take no saves.")
    static final class Show extends RemoteCommand implements Runnable {
        @Option(names = "--groups", description = "Also list every group, not only those that take no saves.")
        private boolean allGroups;

        @Override
        public void run() {
            ClusterInfo info = info(connection);
            List<Row> rows = info.getNodesList().stream().map(Row::of).toList();
            List<GroupRow> groups =
                    info.getGroupsList().stream().map(GroupRow::of).toList();
            List<GroupRow> listed = groups.stream()
                    .filter(group ->
                            allGroups || (groups.size() > 1 && !group.problem().isEmpty()))
                    .toList();
            output.print(
                    new Shown(
                            info.getId(),
                            info.getProblem().isEmpty(),
                            info.getProblem(),
                            info.getSpreading(),
                            rows,
                            groups),
                    out -> {
                        Output.table(
                                out,
                                List.of(
                                        "NODE", "STATE", "MEMBER", "ZONE", "GROUPS", "LEADS", "DISK", "FREE", "LAG",
                                        "CLIENTS", "PEERS", "VERSION", "PROBLEM"),
                                rows,
                                Row::cells);
                        if (!listed.isEmpty()) {
                            out.println();
                            Output.table(
                                    out,
                                    List.of("GROUP", "LEADER", "MEMBERS", "WORLDS", "DISK", "PROBLEM"),
                                    listed,
                                    GroupRow::cells);
                        }
                        if (!info.getSpreading().isEmpty())
                            out.println("Spreading the groups: " + info.getSpreading() + ".");
                    });
            if (!info.getProblem().isEmpty()) throw new Failure(Exit.UNAVAILABLE, info.getProblem());
        }
    }

    @Command(
            name = "add",
            description =
                    "Make a node that is running and waiting a member, and wait until it has its share of the groups.")
    static final class Add extends RemoteCommand implements Runnable {
        @Parameters(paramLabel = "NAME=HOST:PORT", description = "The node, as its own cluster.peers has it.")
        private String node = "";

        @Override
        public void run() {
            Peer peer;
            try {
                peer = Peer.parse(node);
            } catch (IllegalArgumentException e) {
                throw new Failure(Exit.USAGE, String.valueOf(e.getMessage()));
            }
            atLeader(
                    connection,
                    calls -> calls.addNode(NodeName.newBuilder()
                            .setName(peer.name())
                            .setPeerAddress(peer.address().toString())
                            .build()));
            await(
                    this,
                    "node " + peer.name() + " is added, but the groups are not spread yet",
                    info -> info.getSpreading().isEmpty()
                            && find(info, peer.name()).getMember());
            output.print(new Changed(peer.name()), "Added node " + peer.name());
        }
    }

    @Command(name = "remove", description = "Move a node's groups to the others, and wait until they are there.")
    static final class Remove extends RemoteCommand implements Runnable {
        @Parameters(paramLabel = "NAME", description = "The node.")
        private String name = "";

        @Mixin
        private Confirmation confirmation = new Confirmation();

        @Override
        public void run() {
            long staying = staying(info(connection));
            String loss = staying < Company.COPIES
                    ? "Every world is left with " + (staying == 1 ? "one copy" : staying + " copies")
                            + ", and stops if any node does."
                    : staying + " nodes stay.";
            confirmation.require("Remove node " + Names.quote(name) + "? " + loss);
            atLeader(
                    connection,
                    calls ->
                            calls.removeNode(NodeName.newBuilder().setName(name).build()));
            await(
                    this,
                    "node " + name + " is leaving, but its groups have not all moved yet",
                    info -> !find(info, name).getMember()
                            && info.getGroupsList().stream()
                                    .allMatch(group ->
                                            group.getMembersCount() >= Math.min(Company.COPIES, staying(info))));
            output.print(new Changed(name), "Removed node " + name + ". " + loss);
        }

        private long staying(ClusterInfo cluster) {
            return cluster.getNodesList().stream()
                    .filter(node -> node.getMember()
                            && !node.getLeaving()
                            && !node.getName().equals(name))
                    .count();
        }
    }

    @Command(
            name = "drain",
            description = "Have a node leave leading to the others until it restarts. It still keeps its copy.")
    static final class Drain extends RemoteCommand implements Runnable {
        @Parameters(paramLabel = "NAME", description = "The node.")
        private String name = "";

        @Override
        public void run() {
            atLeader(
                    connection,
                    calls -> calls.drainNode(NodeName.newBuilder().setName(name).build()));
            await(
                    this,
                    "node " + name + " is drained, but no other has taken the lead yet",
                    info -> info.getProblem().isEmpty() && find(info, name).getLeadsCount() == 0);
            output.print(new Changed(name), "Drained node " + name);
        }
    }

    /** A copy takes as long as it takes, so only the time in which nothing changes counts. The cluster goes on without the command. */
    private static void await(RemoteCommand command, String unfinished, Predicate<ClusterInfo> done) {
        String doing = "";
        for (int idle = 0; ; Uninterruptibles.sleepUninterruptibly(POLL)) {
            ClusterInfo now = infoWhileChanging(command.connection);
            if (now.getNodesCount() > 0 && done.test(now)) return;
            boolean news = !now.getSpreading().isEmpty()
                    && !now.getSpreading().startsWith("waiting")
                    && !now.getSpreading().equals(doing);
            if (news) doing = now.getSpreading();
            if (news && !command.output.isJson()) {
                command.output.err().println("Spreading the groups: " + doing);
                command.output.err().flush();
            }
            boolean busy = now.getNodesList().stream()
                    .anyMatch(node -> node.getState() == NodeInfo.State.COPYING
                            || (node.getState() == NodeInfo.State.CATCHING_UP
                                    && node.getProblem().isEmpty()));
            idle = news || busy ? 0 : idle + 1;
            if (idle > 4 * TRIES)
                throw new Failure(
                        Exit.UNAVAILABLE,
                        unfinished + (now.getSpreading().isEmpty() ? "" : ": " + now.getSpreading())
                                + "; see `chunkyard cluster status`");
        }
    }

    private static String size(long bytes) {
        return bytes < 1 << 30
                ? String.format(Locale.ROOT, "%.1f MiB", bytes / 0x1p20)
                : String.format(Locale.ROOT, "%.1f GiB", bytes / 0x1p30);
    }

    private static NodeInfo find(ClusterInfo info, String name) {
        return info.getNodesList().stream()
                .filter(node -> node.getName().equals(name))
                .findAny()
                .orElse(NodeInfo.getDefaultInstance());
    }

    /** A call that is under way when the leader changes may fail. */
    private static ClusterInfo infoWhileChanging(Connection connection) {
        try {
            return info(connection);
        } catch (StatusRuntimeException e) {
            if (e.getStatus().getCode() != Status.Code.UNAVAILABLE) throw e;
            return ClusterInfo.getDefaultInstance();
        }
    }

    private static ClusterInfo info(Connection connection) {
        try {
            return ClusterServiceGrpc.newBlockingStub(connection.anyNode())
                    .withDeadlineAfter(Duration.ofSeconds(15))
                    .getCluster(Empty.getDefaultInstance());
        } catch (StatusRuntimeException e) {
            if (e.getStatus().getCode() != Status.Code.UNIMPLEMENTED) throw e;
            throw new Failure(Exit.REFUSED, "this is a single server; docs/cluster.md says how to make it a cluster");
        }
    }

    private static void atLeader(
            Connection connection, Function<ClusterServiceGrpc.ClusterServiceBlockingStub, Empty> call) {
        var _ = info(connection);
        for (int tries = 0; ; Uninterruptibles.sleepUninterruptibly(POLL)) {
            try {
                var _ = call.apply(ClusterServiceGrpc.newBlockingStub(connection.channel()));
                return;
            } catch (StatusRuntimeException e) {
                if (e.getStatus().getCode() != Status.Code.UNAVAILABLE || ++tries > TRIES) throw e;
            }
        }
    }
}
