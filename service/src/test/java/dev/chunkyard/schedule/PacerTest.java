package dev.chunkyard.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PacerTest {
    private static final long MICRO = 1000, MILLI = 1_000_000;

    private final FakeClock clock = new FakeClock();
    private double duty = 0.5;
    private final Pacer pacer = new Pacer(() -> duty, clock);

    @ParameterizedTest
    @ValueSource(doubles = {0.05, 0.5, 0.9})
    void theDutyCycleHoldsForAnyTaskThoughSleepsEndEarlyOrLate(double setting) {
        Random random = new Random(1);
        clock.actualSleep = asked -> random.nextInt(4) == 0 ? asked / 2 : asked + random.nextLong(2 * MILLI);
        for (long task : List.of(3 * MICRO, 200 * MICRO, 50 * MILLI)) {
            assertThat(clock.work(new Pacer(() -> setting, clock), (int) (1000 * MILLI / task), task))
                    .isCloseTo(setting, within(0.005));
        }
    }

    @Test
    void restIsGatheredUntilItIsWorthASleep() {
        clock.work(pacer, 49, 5 * MICRO);
        assertThat(clock.sleeps).isEmpty();
        clock.work(pacer, 1, 5 * MICRO);
        assertThat(clock.sleeps).containsExactly(250 * MICRO);
    }

    @Test
    void aLongStallEarnsOnlyAShortBurst() {
        clock.actualSleep = _ -> 60_000 * MILLI;
        clock.work(pacer, 1, MILLI);
        clock.actualSleep = asked -> asked;
        assertThat(clock.work(pacer, 5, MILLI)).isEqualTo(1);
        assertThat(clock.work(pacer, 5, MILLI)).isEqualTo(0.5);
    }

    @Test
    void idleTimeIsNotWork() {
        clock.work(pacer, 1, 200 * MICRO);
        clock.now += 1000 * MILLI;
        pacer.resume();
        clock.work(pacer, 1, 200 * MICRO);
        assertThat(clock.sleeps).isEmpty();
    }

    @Test
    void aNewSettingEndsALongRestAndDropsItsDebt() {
        clock.actualSleep = asked -> {
            duty = 1;
            return asked;
        };
        clock.work(pacer, 3, 1000 * MILLI);
        assertThat(clock.sleeps).containsExactly(20 * MILLI);
    }
}
