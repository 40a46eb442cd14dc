package dev.chunkyard.cluster;

import dev.chunkyard.admin.Relight;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.history.Indexer;
import dev.chunkyard.load.Loads;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.repair.OtherCopies;
import dev.chunkyard.repair.Repairs;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.writeback.Backpressure;
import java.io.Closeable;
import java.io.IOException;

/**
 * A node's worlds, open.
 *
 * @param lead starts taking changes, and {@code follow} stops that
 */
public record OpenWorlds(
        Volume volume,
        Catalogue catalogue,
        StateMachine machine,
        Backpressure backpressure,
        Checkpoints checkpoints,
        Loads loads,
        Repairs repairs,
        Relight relight,
        Indexer history,
        Runnable lead,
        Runnable follow,
        Closeable parts) {
    /** The rest of the server, as a node needs it. */
    public interface Host {
        /** Opens and closes the folder as a single server, which leaves every save in its files and every world with an id. */
        void settle() throws IOException;

        /** Returns once the log is replayed. */
        OpenWorlds open(RatisLog log, Divergence divergence, OtherCopies copies, Relight.Others relights)
                throws IOException;
    }
}
