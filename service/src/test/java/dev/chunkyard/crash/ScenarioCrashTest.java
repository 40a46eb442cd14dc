package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.disk.SimulatedDisk;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** With every sync honoured, the promises hold that {@link SyncSitesTest} breaks. */
@ExtendWith(QuietLog.class)
class ScenarioCrashTest {
    @ParameterizedTest
    @EnumSource
    void noPowerLossBreaksAPromiseOf(Scenario scenario) throws IOException {
        scenario.run(new SimulatedDisk()).check(_ -> true);
    }

    @Test
    void noPowerLossBreaksTheReplayOfASplitThatWasKilled() throws IOException {
        SplitScenarios scenarios = new SplitScenarios();
        Random random = new Random(1);
        for (SimulatedDisk killed : scenarios.split(new SimulatedDisk()).kills())
            scenarios.replay(killed).check(_ -> random.nextInt(64) == 0);
    }

    @Test
    void aWorldArrivesWholeWithItsSnapshotsOrNotAtAll() throws IOException {
        Crashes crashes = new Crashes(_ -> true);
        for (Life.Moment moment : Crashes.moments(Workload.disk(), Arrivals.workload(), 0)) {
            crashes.losePower(moment);
            // A kill matters where it leaves something unsynced.
            if (moment.trail().contains("(SYNC")) crashes.killThenLosePower(moment);
        }
        assertThat(crashes.distinct()).isGreaterThan(100);
    }
}
