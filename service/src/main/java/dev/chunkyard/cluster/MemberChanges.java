package dev.chunkyard.cluster;

import com.google.common.collect.Maps;
import dev.chunkyard.command.PeerOrder;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.raft.Consensus;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a group's leader does to its members. */
record MemberChanges(int group, Consensus consensus) {
    private static final Logger LOG = LoggerFactory.getLogger(MemberChanges.class);

    /** A new member takes the place of the one that had its name. */
    void admit(PeerOrder.Admit next) throws IOException {
        String name = Peer.nameOf(next.getMember());
        Consensus.Members members = consensus.members();
        Map<String, String> after = without(members, name);
        after.put(next.getMember(), next.getAddress());
        consensus.changeMembers(members, after);
        LOG.info("Node {} has joined group {}", name, group);
    }

    /** Only if the members are still those that the entry at {@code decidedAt} named. */
    void drop(String name, long decidedAt) throws IOException {
        Consensus.Members members = consensus.members();
        if (members.index() != decidedAt) throw new IOException("its members have changed meanwhile");
        consensus.changeMembers(members, without(members, name));
        LOG.info("Node {} has left group {}", name, group);
    }

    private static Map<String, String> without(Consensus.Members members, String name) {
        return new TreeMap<>(
                Maps.filterKeys(members.addresses(), id -> !Peer.nameOf(id).equals(name)));
    }
}
