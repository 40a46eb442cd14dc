package dev.chunkyard.cluster;

import dev.chunkyard.command.Command;
import dev.chunkyard.raft.Consensus;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.raft.Tenure;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts and stops a member's serving as Raft elects and deposes it. One thread steps it, and any may ask. */
final class Succession {
    private static final Logger LOG = LoggerFactory.getLogger(Succession.class);

    private final RatisLog log;
    private final OpenWorlds worlds;
    private final Runnable wake;
    private @Nullable Tenure tenure;
    private CompletableFuture<?> ready = new CompletableFuture<>();
    private long resignedTerm = -1;
    private volatile @Nullable Tenure serving;

    Succession(RatisLog log, OpenWorlds worlds, Runnable wake) {
        this.log = log;
        this.worlds = worlds;
        this.wake = wake;
    }

    /** Null unless calls are taken. */
    @Nullable
    Tenure serving() {
        return serving instanceof Tenure current && !current.hasEnded() ? current : null;
    }

    void step(Consensus consensus) {
        long term = consensus.term();
        boolean elected = consensus.isElected();
        if (tenure != null && (tenure.hasEnded() || !elected || tenure.term() != term)) stop();
        if (elected && term == resignedTerm) handOver(consensus, null);
        else if (tenure == null && elected && log.canLead()) {
            Tenure next = log.newTenure(term);
            tenure = next;
            next.onEnd(wake);
            ready = log.lead(next);
            var _ = ready.thenRun(wake);
        }
        if (tenure != null && serving == null && ready.state() == Future.State.SUCCESS) {
            worlds.lead().run();
            serving = tenure;
            LOG.info("Leading group {}, in term {}", worlds.placement().firstSlot(), term);
        }
    }

    /** Commits a command before which no other of this term may be judged again, and takes no calls until its folder step has ended. */
    void pauseFor(Command command) {
        if (serving() == null) return;
        serving = null;
        worlds.follow().run();
        ready = log.prepare(command, null).append();
        log.push();
        var _ = ready.thenRun(wake);
    }

    /** The successor waits out no lease, so this node stops serving first, and for the rest of the term. */
    void handOver(Consensus consensus, @Nullable String member) {
        resignedTerm = consensus.term();
        if (tenure != null) tenure.end();
        try {
            consensus.handOver(member);
        } catch (IOException e) {
            LOG.warn("Could not hand the lead over: {}", e.getMessage());
        }
        stop();
    }

    void stop() {
        if (tenure != null) tenure.end();
        tenure = null;
        if (serving == null) return;
        serving = null;
        worlds.follow().run();
        LOG.info("No longer leading group {}", worlds.placement().firstSlot());
    }
}
