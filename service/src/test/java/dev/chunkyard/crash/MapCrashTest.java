package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(QuietLog.class)
class MapCrashTest {
    private static final long SEED = Long.getLong("chunkyard.seed", 0);

    /** Of the moments, one in this many is tried. The seed says which. */
    private static final int STRIDE = Integer.getInteger("chunkyard.stride", 5);

    @Test
    void noCrashLosesVoidOrAFileOrMixesTwoContentsOfAWorld() throws IOException {
        Crashes crashes = new Crashes(_ -> true);
        List<Life.Moment> moments = Crashes.moments(Workload.disk(), MapSteps.workload(), SEED);
        for (int i = Math.floorMod(SEED, STRIDE); i < moments.size(); i += STRIDE) {
            Life.Moment moment = moments.get(i);
            crashes.losePower(moment);
            // A kill matters where it leaves something unsynced.
            if (moment.trail().contains("(SYNC")) crashes.killThenLosePower(moment);
        }
        assertThat(crashes.distinct()).isGreaterThan(200);
        System.out.println(crashes.distinct() + " distinct crashes");
    }
}
