package dev.chunkyard.world;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Futures;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store's two background threads: one checkpoints, and one expires claims and drops idle worlds. */
final class Upkeep implements AutoCloseable {
    private static final Duration TICK = Duration.ofMillis(100);
    private static final int LONGEST_RETRY_SECONDS = 16;
    private static final int TICKS_A_SWEEP = 10;
    private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);

    private final Checkpoints checkpoints;
    private final Room room;
    private final Settings settings;
    private final Counter failures;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final List<Thread> threads;

    Upkeep(
            Checkpoints checkpoints,
            Room room,
            Claims claims,
            Catalogue catalogue,
            Background background,
            Settings settings,
            MeterRegistry registry) {
        this.checkpoints = checkpoints;
        this.room = room;
        this.settings = settings;
        failures = Counter.builder("chunkyard.checkpoint.failures")
                .description("Checkpoints that failed and will be tried again")
                .register(registry);
        threads = List.of(
                Thread.ofPlatform().daemon().name("chunkyard-checkpoint").unstarted(this::checkpointUntilClosed),
                Thread.ofPlatform()
                        .daemon()
                        .name("chunkyard-upkeep")
                        .unstarted(() -> tidyUntilClosed(claims, catalogue, background)));
    }

    void start() {
        threads.forEach(Thread::start);
    }

    private void checkpointUntilClosed() {
        int retrySeconds = 0;
        while (true) {
            boolean failing = retrySeconds > 0;
            if (failing) closesWithin(Duration.ofSeconds(retrySeconds));
            else room.sleep(settings.checkpointInterval());
            if (closed.getCount() == 0) return;
            try {
                if (checkpoints.hasWork()) checkpoints.runPaced();
                if (failing) LOG.info("Checkpoints work again");
                retrySeconds = 0;
            } catch (IOException | RuntimeException e) {
                if (!failing)
                    LOG.error(
                            "A checkpoint failed. Answered saves are safe in the journal, and it will be tried again.",
                            e);
                failures.increment();
                retrySeconds = Math.clamp(2L * retrySeconds, 1, LONGEST_RETRY_SECONDS);
            }
        }
    }

    private void tidyUntilClosed(Claims claims, Catalogue catalogue, Background background) {
        for (long tick = 1; !closesWithin(TICK); tick++) {
            claims.expire();
            if (tick % TICKS_A_SWEEP != 0) continue;
            catalogue.closeIdle(settings.idleWorld());
            background.observeHeap();
        }
    }

    @CanIgnoreReturnValue
    private boolean closesWithin(Duration time) {
        return Uninterruptibles.awaitUninterruptibly(closed, time);
    }

    /** Asks the threads to end. A checkpoint that is under way goes on. */
    void stop() {
        closed.countDown();
        room.wake();
    }

    @Override
    public void close() {
        stop();
        threads.forEach(Futures::join);
    }
}
