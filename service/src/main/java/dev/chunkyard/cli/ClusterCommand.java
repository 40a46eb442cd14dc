package dev.chunkyard.cli;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Empty;
import dev.chunkyard.cluster.Peer;
import dev.chunkyard.v1.ClusterInfo;
import dev.chunkyard.v1.ClusterServiceGrpc;
import dev.chunkyard.v1.NodeInfo;
import dev.chunkyard.v1.NodeName;
import dev.chunkyard.world.Names;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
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
            long lag,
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
                    node.getLag(),
                    node.getAddress(),
                    node.getPeerAddress(),
                    node.getVersion(),
                    node.getProblem());
        }

        List<Object> cells() {
            return List.of(
                    name,
                    state + (drained ? ", drained" : ""),
                    member ? "yes" : "no",
                    lag,
                    address,
                    peerAddress,
                    version,
                    problem);
        }
    }

    record Shown(String cluster, boolean available, String problem, List<Row> nodes) {}

    record Changed(String node) {}

    private static final Duration POLL = Duration.ofMillis(200);

    /** How often a step is tried that waits for a change of leader. */
    private static final int TRIES = 75;

    private ClusterCommand() {}

    @Command(
            name = "status",
            description = "Show each node, and what is wrong. Exits with 6 if the cluster takes no saves.")
    static final class Show extends RemoteCommand implements Runnable {
        @Override
        public void run() {
            ClusterInfo info = info(connection);
            List<Row> rows = info.getNodesList().stream().map(Row::of).toList();
            output.print(
                    new Shown(info.getId(), info.getProblem().isEmpty(), info.getProblem(), rows),
                    out -> Output.table(
                            out,
                            List.of("NODE", "STATE", "MEMBER", "LAG", "CLIENTS", "PEERS", "VERSION", "PROBLEM"),
                            rows,
                            Row::cells));
            if (!info.getProblem().isEmpty()) throw new Failure(Exit.UNAVAILABLE, info.getProblem());
        }
    }

    @Command(
            name = "add",
            description = "Make a node that is running and waiting a member, and wait until it has caught up.")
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
            // A copy takes as long as it takes, so only the time without one counts.
            for (int idle = 0; ; Uninterruptibles.sleepUninterruptibly(POLL)) {
                NodeInfo now = find(connection, peer.name());
                if (now.getMember() && now.getState() == NodeInfo.State.FOLLOWING) break;
                boolean busy = now.getState() == NodeInfo.State.COPYING
                        || (now.getState() == NodeInfo.State.CATCHING_UP
                                && now.getProblem().isEmpty());
                idle = busy ? 0 : idle + 1;
                if (idle > 2 * TRIES)
                    throw new Failure(
                            Exit.UNAVAILABLE, "node " + peer.name() + " has not joined yet: " + now.getProblem());
            }
            output.print(new Changed(peer.name()), "Added node " + peer.name());
        }
    }

    @Command(name = "remove", description = "Take a node out of the cluster. Its folder stays as it is.")
    static final class Remove extends RemoteCommand implements Runnable {
        @Parameters(paramLabel = "NAME", description = "The node.")
        private String name = "";

        @Mixin
        private Confirmation confirmation = new Confirmation();

        @Override
        public void run() {
            confirmation.require("Remove node " + Names.quote(name) + ", leaving one copy fewer of every world?");
            atLeader(
                    connection,
                    calls ->
                            calls.removeNode(NodeName.newBuilder().setName(name).build()));
            output.print(new Changed(name), "Removed node " + name);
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
            for (int tries = 0; !isLedByAnother(); Uninterruptibles.sleepUninterruptibly(POLL)) {
                if (++tries > TRIES) throw new Failure(Exit.UNAVAILABLE, "no other node has taken the lead yet");
            }
            output.print(new Changed(name), "Drained node " + name);
        }

        private boolean isLedByAnother() {
            return infoWhileChanging(connection).getNodesList().stream()
                    .anyMatch(node -> node.getState() == NodeInfo.State.LEADING
                            && !node.getName().equals(name));
        }
    }

    private static NodeInfo find(Connection connection, String name) {
        return infoWhileChanging(connection).getNodesList().stream()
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
