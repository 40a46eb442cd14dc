package dev.chunkyard.crash;

import dev.chunkyard.disk.SimulatedDisk;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The jobs that write to a disk outside a server's workloads. */
enum Scenario {
    STORING,
    RESTORING,
    RESTORING_INTO_NEW_FOLDERS,
    RECEIVING_A_TREE,
    SURVIVING,
    SPLITTING,
    ADOPTING,
    MERGING,
    REFOUNDING;

    private static final Map<String, Scenario> BY_CLASS = Map.of(
            "dev.chunkyard.backup.store.FolderStore", STORING,
            "dev.chunkyard.backup.restore.Restore", RESTORING,
            "dev.chunkyard.backup.tree.Unpacker", RESTORING,
            "dev.chunkyard.raft.TreeReceiver", RECEIVING_A_TREE,
            "dev.chunkyard.cluster.CopyTarget", SURVIVING,
            "dev.chunkyard.cluster.Survivor", SURVIVING,
            "dev.chunkyard.state.SplitFolders", SPLITTING,
            "dev.chunkyard.catalogue.SnapshotTable", SPLITTING,
            "dev.chunkyard.catalogue.WorldIds", SPLITTING,
            "dev.chunkyard.group.GroupMerger", MERGING);

    /** The one that needs the sync at {@code class:line}. Null where a server's workload does. */
    static @Nullable Scenario withSync(String site) {
        return BY_CLASS.get(site.substring(0, site.indexOf(':')));
    }

    /** Runs the job to its end on an empty disk. */
    PowerCuts run(SimulatedDisk disk) throws IOException {
        return switch (this) {
            case STORING -> BackupScenarios.store(disk);
            case RESTORING -> BackupScenarios.restoreIntoAFolderJustMade(disk);
            case RESTORING_INTO_NEW_FOLDERS -> BackupScenarios.restore(disk);
            case RECEIVING_A_TREE -> ClusterScenarios.receiveATree(disk);
            case SURVIVING -> ClusterScenarios.survive(disk);
            case SPLITTING -> new SplitScenarios().split(disk);
            case ADOPTING -> new SplitScenarios().adopt(disk);
            case MERGING -> new SplitScenarios().merge(disk);
            case REFOUNDING -> new SplitScenarios().refound(disk);
        };
    }
}
