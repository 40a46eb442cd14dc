package dev.chunkyard.node;

import com.google.protobuf.Empty;
import dev.chunkyard.cluster.GroupCopy;
import dev.chunkyard.cluster.OpenWorlds;
import dev.chunkyard.command.Answer;
import dev.chunkyard.command.Greeting;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.command.PeerOrder;
import dev.chunkyard.command.Question;
import dev.chunkyard.peer.PeerCalls;
import java.io.IOException;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;

/** Hands the calls of other nodes to the copies that they are for. */
record PeerService(Copies copies, PeerCalls.Handler<Greeting, NodeReport> greeted, Runnable drain) {
    ServerServiceDefinition definition() {
        return ServerServiceDefinition.builder(PeerCalls.SERVICE)
                .addMethod(PeerCalls.GREET, PeerCalls.serve(greeted))
                .addMethod(PeerCalls.ORDER, PeerCalls.serve(this::obey))
                .addMethod(PeerCalls.ASK, PeerCalls.serve(this::answer))
                .addMethod(
                        PeerCalls.COPY,
                        PeerCalls.serve(request ->
                                copy(request.getCluster(), request.getGroup()).copy(request)))
                .addMethod(
                        PeerCalls.CHUNK,
                        PeerCalls.serve(request ->
                                copy(request.getCluster(), request.getGroup()).chunk(request)))
                .addMethod(
                        PeerCalls.REGION,
                        PeerCalls.serve(request ->
                                copy(request.getCluster(), request.getGroup()).region(request)))
                .build();
    }

    private Empty obey(PeerOrder order) throws IOException {
        // The first group can invite a node that belongs to no cluster yet.
        if (!order.hasInvite()
                || order.getGroup() != 0
                || !copies.first().cluster().isEmpty()) checkCluster(order.getCluster());
        switch (order.getKindCase()) {
            case INVITE -> copies.invite(order.getGroup());
            case DRAIN -> drain.run();
            case ADMIT, DROP, LEAD, SPLIT ->
                copy(order.getCluster(), order.getGroup()).obey(order);
            case KIND_NOT_SET -> throw new IOException("that needs a newer Chunkyard");
        }
        return Empty.getDefaultInstance();
    }

    private Answer answer(Question question) throws IOException {
        OpenWorlds worlds = copy(question.getCluster(), question.getGroup()).confirmLeading();
        if (question.hasLatest())
            return Answer.newBuilder()
                    .setLatest(worlds.machine().settledIndex())
                    .build();
        return worlds.questions().answer(question);
    }

    private GroupCopy copy(String cluster, int group) throws IOException {
        checkCluster(cluster);
        if (copies.find(group) instanceof GroupCopy copy) return copy;
        throw new IOException("it has no copy of group " + group);
    }

    private void checkCluster(String cluster) throws IOException {
        if (!cluster.equals(copies.first().cluster())) throw new IOException("it belongs to another cluster");
    }
}
