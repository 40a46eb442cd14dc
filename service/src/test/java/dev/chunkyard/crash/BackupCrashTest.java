package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(QuietLog.class)
class BackupCrashTest {
    private static final long SEED = Long.getLong("chunkyard.seed", 0);

    @Test
    void noCrashLeavesHalfAnImportHalfASnapshotOrARollbackWithoutItsUndo() throws IOException {
        Crashes crashes = new Crashes(_ -> true);
        for (Life.Moment moment : Crashes.moments(Workload.disk(), Backups.workload(), SEED)) {
            crashes.losePower(moment);
            // A kill matters where it leaves something unsynced.
            if (moment.trail().contains("(SYNC")) crashes.killThenLosePower(moment);
        }
        assertThat(crashes.distinct()).isGreaterThan(500);
        System.out.println(crashes.distinct() + " distinct crashes");
    }
}
