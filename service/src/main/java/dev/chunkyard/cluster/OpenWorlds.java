package dev.chunkyard.cluster;

import dev.chunkyard.admin.Relight;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.command.Answer;
import dev.chunkyard.command.ClusterNodes;
import dev.chunkyard.command.Question;
import dev.chunkyard.command.Template;
import dev.chunkyard.command.TemplateState;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.history.Indexer;
import dev.chunkyard.load.Loads;
import dev.chunkyard.raft.RatisLog;
import dev.chunkyard.repair.OtherCopies;
import dev.chunkyard.repair.Repairs;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.Divergence;
import dev.chunkyard.writeback.Backpressure;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/**
 * A node's copy of a group, open.
 *
 * @param hasJobs whether an import, an export or another long call is under way
 * @param lead starts taking changes, and {@code follow} stops that
 */
public record OpenWorlds(
        Volume volume,
        Catalogue catalogue,
        StateMachine machine,
        PlacementTable placement,
        Proposer proposer,
        Questions questions,
        Backpressure backpressure,
        Checkpoints checkpoints,
        Loads loads,
        Repairs repairs,
        Relight relight,
        Indexer history,
        BooleanSupplier hasJobs,
        Runnable lead,
        Runnable follow,
        Closeable parts) {
    /** What other groups ask of this one's leader. */
    public interface Questions {
        Answer answer(Question question) throws IOException;

        /** Fills a new folder with links to a template's files. */
        TemplateState link(Template template, Path folder) throws IOException;
    }

    /** The rest of the server, as a node needs it. */
    public interface Host {
        NodeFolders folders(int group);

        /** The same layout in another place. */
        NodeFolders folders(int group, Path root);

        /** Opens and closes the folder as a single server, which leaves every save in its files and every world with an id. It stores the nodes too. */
        void settle(ClusterNodes nodes) throws IOException;

        /** Returns once the log is replayed. */
        OpenWorlds open(
                NodeFolders folders, RatisLog log, Divergence divergence, OtherCopies copies, Relight.Others relights)
                throws IOException;
    }
}
