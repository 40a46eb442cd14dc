package dev.chunkyard.http;

import com.google.gson.Gson;
import dev.chunkyard.command.NodeReport;
import dev.chunkyard.command.Question;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.world.Glob;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the other nodes of a cluster give to this one's page. Nothing here waits for an election. */
final class OtherNodes {
    /** Well within the time that the page gives a call. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final Gson JSON = new Gson();
    private static final Logger LOG = LoggerFactory.getLogger(OtherNodes.class);

    private final String self;
    private final Peers peers;

    OtherNodes(String self, Peers peers) {
        this.self = self;
        this.peers = peers;
    }

    static Wanted read(Question.Page question) {
        return new Wanted(
                question.getReadableList().stream().map(Glob::new).toList(), question.getFilter(), question.getWorld());
    }

    static String write(Part part) {
        return JSON.toJson(part);
    }

    /** The slots at which their groups begin and end. */
    Stream<Integer> bounds() {
        return peers.of(peers.cluster()).stream()
                .flatMap(node -> Peers.copies(node.report()))
                .flatMap(copy -> Stream.of(copy.getGroup(), copy.getEndSlot()));
    }

    /** Those that have the group open. */
    List<String> holders(int group) {
        return peers.of(peers.cluster(), group).stream()
                .map(Peers.Seen::report)
                .filter(NodeReport::getOpen)
                .map(NodeReport::getName)
                .sorted()
                .toList();
    }

    /** Null unless another node leads the group, and answers. */
    @Nullable
    Part ask(int group, Wanted wanted) {
        if (!(peers.leaderOfSlot(group).orElse(null) instanceof Peers.Seen leader)
                || leader.report().getGroup() != group
                || leader.report().getName().equals(self)) return null;
        Question question = Question.newBuilder()
                .setCluster(peers.cluster())
                .setGroup(group)
                .setPage(Question.Page.newBuilder()
                        .addAllReadable(
                                wanted.readable().stream().map(Glob::text).toList())
                        .setFilter(wanted.filter())
                        .setWorld(wanted.world()))
                .build();
        try {
            return JSON.fromJson(
                    peers.call(leader.address(), PeerCalls.ASK, question, PATIENCE)
                            .getPage(),
                    Part.class);
        } catch (IOException e) {
            LOG.debug("Group {} gave the status page no answer: {}", group, e.getMessage());
            return null;
        }
    }
}
