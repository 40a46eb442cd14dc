package dev.chunkyard.spread;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.command.Answer;
import dev.chunkyard.command.Question;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.peer.Peers;
import java.io.IOException;
import java.time.Duration;

/** Asks the leaders of groups, on whichever nodes they are. */
public record Leaders(Peers peers) {
    /** One try at a leader. */
    interface Call<T> {
        T at(Peers.Seen leader) throws IOException;
    }

    private static final long ELECTION_NANOS = Duration.ofSeconds(3).toNanos();
    private static final Duration RETRY = Duration.ofMillis(50);
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    public Answer ask(int slot, Question.Builder question) throws IOException {
        return call(
                slot,
                leader -> peers.call(
                        leader.address(),
                        PeerCalls.ASK,
                        question.setCluster(peers.cluster())
                                .setGroup(leader.report().getGroup())
                                .build(),
                        PATIENCE));
    }

    /** It waits out an election, or a split. */
    <T> T call(int slot, Call<T> call) throws IOException {
        for (long start = System.nanoTime(); ; Uninterruptibles.sleepUninterruptibly(RETRY)) {
            try {
                return call.at(peers.leaderOfSlot(slot).orElseThrow(() -> new IOException("it has no leader")));
            } catch (IOException e) {
                if (System.nanoTime() - start > ELECTION_NANOS)
                    throw new IOException(
                            "the group with slot " + slot + " is needed for this, but " + e.getMessage(), e);
            }
        }
    }
}
