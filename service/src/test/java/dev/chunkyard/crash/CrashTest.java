package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a workload, and before each call that changes the disk loses power in four ways: each unsynced write lands, vanishes
 * or garbles its sectors, and any unsynced change of a name may vanish. It also kills the process there, which keeps the
 * page cache, and loses power again during the recovery. Each result is compared with a model of plain maps and with a plain
 * flood fill of light.
 *
 * <p>{@code -Dchunkyard.seed=N} replays a failure, and {@code -Dchunkyard.crashes=N} goes on for longer.
 */
@ExtendWith(QuietLog.class)
class CrashTest {
    private static final long SEED = Long.getLong("chunkyard.seed", 0);
    private static final int CRASHES = Integer.getInteger("chunkyard.crashes", 10_000);

    private final Crashes crashes = new Crashes(_ -> true);

    @Test
    void noCrashLosesAnAnsweredSaveTearsABatchOrLeavesWrongLight() throws IOException {
        for (long seed = SEED; crashes.distinct() < CRASHES; seed++) {
            for (Life.Moment moment : Crashes.moments(Workload.disk(), Workload.mixed(seed), seed)) {
                if (crashes.distinct() >= CRASHES && seed > SEED) break;
                crashes.losePower(moment);
                crashes.killThenLosePower(moment);
                crashes.losePowerTwice(moment);
            }
            System.out.println("After seed " + seed + ": " + crashes.distinct() + " distinct crashes");
        }
    }

    @Test
    void aChunkThatMovesToItsOwnFileAndBackIsAlwaysOldOrNew() throws IOException {
        for (Life.Moment moment : Crashes.moments(Workload.disk(), Workload.oversized(), SEED)) {
            crashes.losePower(moment, 0);
            crashes.losePower(moment, 1);
        }
        assertThat(crashes.distinct()).isGreaterThan(50);
    }

    @Test
    void everyCallMayFail() throws IOException {
        int call = 0;
        while (survivesAFailureOf(call)) call++;
        assertThat(call).isGreaterThan(100);
        System.out.println(call + " failed calls, " + crashes.distinct() + " distinct crashes");
    }

    @Test
    void aSeedDecidesEveryCall() throws IOException {
        List<List<String>> trails = new ArrayList<>();
        for (int run = 0; run < 2; run++) {
            trails.add(Crashes.moments(Workload.disk(), Workload.mixed(SEED), SEED).stream()
                    .map(Life.Moment::trail)
                    .toList());
        }
        assertThat(trails.getFirst()).isEqualTo(trails.getLast());
    }

    /** False if the workload makes fewer calls. After a failure it goes on, in the same process if that can write. */
    private boolean survivesAFailureOf(int failing) throws IOException {
        AtomicInteger calls = new AtomicInteger();
        Random random = new Random(SEED);
        Life.Moment beginning = Crashes.beginning(Workload.disk(), SEED);
        beginning = new Life.Moment(
                beginning.disk(), beginning.allowed(), null, beginning.trail() + ", failing call " + failing);
        try (Life life = new Life(beginning, (_, _) -> {
            if (calls.getAndIncrement() == failing) throw new IOException("Input/output error");
        })) {
            try {
                life.start();
                for (Step.Maker maker : Workload.brief()) {
                    if (calls.get() <= failing) life.run(maker.make(life.model(), random));
                }
                if (calls.get() <= failing) life.stop();
            } catch (IOException e) {
                assertThat(calls).as("%s", e).hasValueGreaterThan(failing);
            }
            if (calls.get() <= failing) return false;
            if (life.store() != null && !life.store().volume().isStopped()) {
                crashes.losePower(life.now(), 0);
                life.check();
                life.run(Workload.batch("a").make(life.model(), random));
                life.run(Workload.checkpoint().make(life.model(), random));
                crashes.losePower(life.now(), 0);
            } else {
                crashes.killThenLosePower(life.now());
            }
        } catch (IOException | RuntimeException | AssertionError e) {
            throw new AssertionError(beginning.trail() + ": " + e, e);
        }
        return true;
    }
}
