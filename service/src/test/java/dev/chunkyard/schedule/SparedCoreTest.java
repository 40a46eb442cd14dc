package dev.chunkyard.schedule;

import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Uninterruptibles;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two workers while small requests come in, on a clock that stands still unless the test or a task moves it. */
class SparedCoreTest {
    private static final long MILLI = 1_000_000;

    private final AtomicLong nanos = new AtomicLong();
    private final Workers workers = new Workers(2, nanos::get, new SimpleMeterRegistry());
    private final Workers.Account prompt = new Workers.Account();
    private final Workers.Account job = new Workers.Account(Workers.Kind.LONG_JOB);
    private final CountDownLatch released = new CountDownLatch(1);
    private final AtomicInteger started = new AtomicInteger();

    @AfterEach
    void close() {
        released.countDown();
        workers.close();
    }

    @Test
    void aLongJobLeavesOneWorkerToOthersUntilTheRequestsCease() {
        workers.spareACore();
        for (int i = 0; i < 2; i++) {
            workers.submit(job, () -> {
                started.incrementAndGet();
                Uninterruptibles.awaitUninterruptibly(released);
            });
        }
        assertStartedAndNoMore(1);
        runToTheEnd(prompt);

        nanos.addAndGet(100 * MILLI);
        assertStartedAndNoMore(2);
    }

    private void runToTheEnd(Workers.Account account) {
        AtomicBoolean ran = new AtomicBoolean();
        workers.submit(account, () -> ran.set(true));
        await().untilTrue(ran);
    }

    private void assertStartedAndNoMore(int count) {
        await().during(Duration.ofMillis(100)).until(() -> started.get() == count);
    }
}
