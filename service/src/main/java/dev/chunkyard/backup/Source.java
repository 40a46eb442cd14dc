package dev.chunkyard.backup;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.state.BackupTerms;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.writeback.Backpressure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * What a backup needs of the group that it saves.
 *
 * @param folders those in the data folder that only commands and checkpoints change
 */
public record Source(
        Volume volume,
        List<Path> folders,
        Extra extra,
        Backlog backlog,
        StateMachine machine,
        BackupTerms terms,
        PlacementTable placement,
        Proposer proposer,
        Catalogue catalogue,
        Staging staging,
        Background background,
        Backpressure backpressure) {
    /** With less room than this, the backup lets go of files rather than wait for the store. */
    static final long AMPLE_DISK_BYTES = 1L << 30;

    /** State that lies elsewhere. */
    public interface Extra {
        /** Writes it, as of an index that is applied, into what stands for the data folder. */
        void copyInto(Path data, long index) throws IOException;
    }

    /** For a job that holds files, which are then copied before they are written: a check that fails once the disk is filling. */
    DiskAction watchDisk(String job) throws IOException {
        long least = Math.min(backpressure.spareBytes() / 2, AMPLE_DISK_BYTES);
        return () -> {
            if (backpressure.spareBytes() < least)
                throw new IOException(job + " was given up, since the disk is filling");
        };
    }
}
