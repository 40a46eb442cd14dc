package dev.chunkyard.group;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.command.Command;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.snapshot.Rollbacks;
import dev.chunkyard.state.AnswerTable;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a node does only while it leads its group: it takes changes, and runs the duties that propose commands by the clock. */
public final class Leadership {
    /** A job that is run again and again. A long one ends early once it may not go on. */
    public interface Duty {
        void run(BooleanSupplier goOn) throws IOException;
    }

    private static final Duration ANSWERS_KEPT = Duration.ofHours(24);
    private static final Logger LOG = LoggerFactory.getLogger(Leadership.class);

    private final Proposer proposer;
    private final Claims claims;

    @GuardedBy("this")
    private final Map<Duty, Duration> duties = new LinkedHashMap<>();

    @GuardedBy("this")
    private @Nullable ScheduledExecutorService term;

    Leadership(Proposer proposer, Claims claims, AnswerTable answers, Rollbacks rollbacks, InstantSource clock) {
        this.proposer = proposer;
        this.claims = claims;
        duties.put(_ -> claims.expire(), Duration.ofMillis(100));
        duties.put(rollbacks::resume, Duration.ofSeconds(30));
        duties.put(
                _ -> {
                    long until = clock.millis() - ANSWERS_KEPT.toMillis();
                    if (answers.hasAnswersUntil(until))
                        proposer.commit(Command.newBuilder().setForgetAnswersUntilMillis(until));
                },
                Duration.ofMinutes(1));
    }

    /** From the next start on, runs a duty at once and again after each rest. */
    public synchronized void add(Duty duty, Duration rest) {
        duties.put(duty, rest);
    }

    /** Only once every command of an earlier term is applied. */
    public synchronized void start() {
        if (term != null) return;
        claims.startLeases();
        proposer.start();
        ScheduledExecutorService threads = Executors.newScheduledThreadPool(
                duties.size(),
                Thread.ofPlatform().daemon().name("chunkyard-duty-", 0).factory());
        term = threads;
        duties.forEach((duty, rest) -> {
            AtomicBoolean failing = new AtomicBoolean();
            var _ = threads.scheduleWithFixedDelay(
                    () -> {
                        try {
                            duty.run(() -> !threads.isShutdown());
                            failing.set(false);
                        } catch (IOException | RuntimeException e) {
                            if (!failing.getAndSet(true))
                                LOG.error("A scheduled job failed, and will be tried again", e);
                        }
                    },
                    0,
                    rest.toNanos(),
                    TimeUnit.NANOSECONDS);
        });
    }

    /** Waits for the duties that are running, then drops what is pending. */
    public synchronized void stop() {
        if (term == null) return;
        term.close();
        term = null;
        proposer.stop();
    }
}
