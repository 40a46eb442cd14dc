package dev.chunkyard.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BackgroundTest {
    private static final long MILLI = 1_000_000;

    private final FakeClock clock = new FakeClock();

    @AutoClose
    private final Workers workers = new Workers(1, new SimpleMeterRegistry());

    private final Background background = new Background(workers, 0.5, clock);

    @Test
    void aSlowRequestMakesJobsYieldForASecond() {
        background.observeRequest(5 * MILLI);
        assertThat(clock.work(background.pacer(), 10, MILLI)).isEqualTo(0.5);

        background.observeRequest(100 * MILLI);
        assertThat(clock.work(background.pacer(), 10, MILLI)).isEqualTo(0.125);

        clock.now += 1000 * MILLI;
        assertThat(clock.work(background.pacer(), 10, MILLI)).isEqualTo(0.5);
    }

    @Test
    void aTightHeapMakesJobsYield() {
        background.observeHeap(0.5);
        assertThat(clock.work(background.pacer(), 10, MILLI)).isEqualTo(0.5);
        background.observeHeap(0.9);
        assertThat(clock.work(background.pacer(), 10, MILLI)).isEqualTo(0.125);
    }

    @Test
    void anUrgentJobNeverRestsEvenWhileOthersYield() {
        background.observeRequest(100 * MILLI);
        assertThat(clock.work(background.pacer(() -> true), 10, MILLI)).isEqualTo(1);
    }
}
