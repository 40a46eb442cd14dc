package dev.chunkyard.checkpoint;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.writeback.Backpressure;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checkpoints at intervals, and sooner when room runs short or the last one failed. */
public final class CheckpointLoop implements AutoCloseable {
    private static final int LONGEST_RETRY_SECONDS = 16;
    private static final Logger LOG = LoggerFactory.getLogger(CheckpointLoop.class);

    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread thread =
            Thread.ofPlatform().daemon().name("chunkyard-checkpoint").unstarted(this::runUntilClosed);
    private final Counter failures;
    private final Checkpoints checkpoints;
    private final Backpressure backpressure;
    private final Duration interval;

    public CheckpointLoop(
            Checkpoints checkpoints, Backpressure backpressure, Duration interval, MeterRegistry registry) {
        this.checkpoints = checkpoints;
        this.backpressure = backpressure;
        this.interval = interval;
        failures = Counter.builder("chunkyard.checkpoint.failures")
                .description("Checkpoints that failed and will be tried again")
                .register(registry);
    }

    public void start() {
        thread.start();
    }

    private void runUntilClosed() {
        int retrySeconds = 0;
        boolean othersGoOn = true;
        while (true) {
            Duration rest = retrySeconds > 0 ? Duration.ofSeconds(retrySeconds) : interval;
            if (othersGoOn) backpressure.sleep(rest);
            else {
                var _ = Uninterruptibles.awaitUninterruptibly(closed, rest);
            }
            if (closed.getCount() == 0) return;
            try {
                if (checkpoints.hasWork()) checkpoints.runPaced();
                if (retrySeconds > 0) LOG.info("Checkpoints work again");
                retrySeconds = 0;
                othersGoOn = true;
            } catch (IOException | RuntimeException | Error e) {
                if (retrySeconds == 0)
                    LOG.error(
                            "A checkpoint failed. Answered saves are safe in the journal, and it will be tried again.",
                            e);
                failures.increment();
                retrySeconds = Math.clamp(2L * retrySeconds, 1, LONGEST_RETRY_SECONDS);
                othersGoOn = e instanceof Checkpoints.UnwrittenWorldException;
            }
        }
    }

    /** Asks the thread to end. A checkpoint that is under way goes on. */
    public void stop() {
        closed.countDown();
        backpressure.wake();
    }

    @Override
    public void close() {
        stop();
        Futures.join(thread);
    }
}
