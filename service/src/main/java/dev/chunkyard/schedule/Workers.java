package dev.chunkyard.schedule;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.metrics.Histograms;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A fixed pool for heavy work. Tasks are slices of a few milliseconds that never wait for one another, and the next one
 * is taken from the account that has used least time. An account that was idle gets no credit for that. The queues are
 * bounded by their callers, who each wait for what they submit.
 *
 * <p>A small request passes several threads, and on a machine that is full each would wait for a core. So while such
 * requests come in, one worker leaves long jobs to the others, and large saves enter no faster than those can follow.
 */
public final class Workers implements AutoCloseable {
    /** What an account's work gives up while small requests come in. */
    public enum Kind {
        /** Nothing, since players wait for it. */
        PROMPT,
        /** One worker. */
        LONG_JOB,
        /** One worker, and it {@linkplain Workers#restBefore rests}, to leave time for the light and the checkpoint that its chunks will need. */
        LARGE_SAVES
    }

    /** One user of the processor: a shard, or a kind of background work. */
    public static final class Account {
        private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
        private final Kind kind;
        private long usedNanos;

        public Account() {
            this(Kind.PROMPT);
        }

        public Account(Kind kind) {
            this.kind = kind;
        }

        public Kind kind() {
            return kind;
        }
    }

    /** The work for one item. */
    public interface Step<T, R> {
        R apply(T item) throws IOException;
    }

    /** Merging is about a fifth of the work that a new chunk causes, and the workers are to have time left over. */
    private static final int TIME_TO_MERGE = 8;

    /** A slice that takes longer has mostly waited for the disk, which causes no more work. */
    private static final long LONGEST_MERGE_NANOS = 1_000_000;

    private static final long LONGEST_REST_NANOS = 1_000_000_000;

    private static final long SPARE_NANOS = 100_000_000;
    private static final Logger LOG = LoggerFactory.getLogger(Workers.class);

    private final List<Thread> threads = new ArrayList<>();
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition arrived = lock.newCondition();
    private final Condition arrivedForSpare = lock.newCondition();
    private final List<Account> waiting = new ArrayList<>();
    private final LongSupplier clock;
    private final Map<Kind, Timer> queued = new EnumMap<>(Kind.class);
    private long leastUsedNanos;
    private boolean closed;
    private long savesOweNanos;
    private long savesRestUntilNanos;
    private volatile long spareUntilNanos;

    public Workers(int size, MeterRegistry registry) {
        this(size, System::nanoTime, registry);
    }

    Workers(int size, LongSupplier clock, MeterRegistry registry) {
        this.clock = clock;
        for (Kind kind : Kind.values()) {
            String label = kind.name().toLowerCase(Locale.ROOT);
            queued.put(
                    kind,
                    Histograms.timer(
                            registry,
                            "chunkyard.worker.queue",
                            "How long a slice of heavy work waited for a core",
                            "kind",
                            label));
        }
        spareUntilNanos = savesRestUntilNanos = clock.getAsLong();
        for (int i = 0; i < size; i++) {
            boolean spare = i > 0 && i == size - 1;
            threads.add(
                    Thread.ofPlatform().daemon().name("chunkyard-worker-" + i).start(() -> work(spare)));
        }
    }

    /** Keeps one core free of long jobs for a moment, unless there is only one. */
    public void spareACore() {
        spareUntilNanos = clock.getAsLong() + SPARE_NANOS;
    }

    public int size() {
        return threads.size();
    }

    /**
     * How long a save should wait before it takes any lock. A large one pays for the merges since the one before it
     * asked, so that they enter evenly spaced.
     */
    public Duration restBefore(Account account) {
        if (account.kind != Kind.LARGE_SAVES) return Duration.ZERO;
        lock.lock();
        try {
            long now = clock.getAsLong();
            long rest = spareUntilNanos - now > 0
                    ? Math.clamp(savesRestUntilNanos + savesOweNanos - now, 0, LONGEST_REST_NANOS)
                    : 0;
            savesOweNanos = 0;
            savesRestUntilNanos = now + rest;
            return Duration.ofNanos(rest);
        } finally {
            lock.unlock();
        }
    }

    public void submit(Account account, Runnable task) {
        long submitted = System.nanoTime();
        lock.lock();
        try {
            if (closed) throw new RejectedExecutionException("the server is stopping");
            if (account.tasks.isEmpty()) {
                account.usedNanos = Math.max(account.usedNanos, leastUsedNanos);
                waiting.add(account);
            }
            account.tasks.add(() -> {
                Histograms.lap(requireNonNull(queued.get(account.kind)), submitted);
                task.run();
            });
            arrived.signal();
            arrivedForSpare.signal();
        } finally {
            lock.unlock();
        }
    }

    /** Does {@code step} for every item, {@code slice} items to a task. Returns or throws only once all have ended. */
    public <T, R> List<R> map(Account account, List<T> items, int slice, Step<T, R> step) throws IOException {
        List<CompletableFuture<List<R>>> slices = new ArrayList<>();
        for (int from = 0; from < items.size(); from += slice) {
            List<T> part = items.subList(from, Math.min(items.size(), from + slice));
            CompletableFuture<List<R>> result = new CompletableFuture<>();
            slices.add(result);
            submit(account, () -> {
                try {
                    List<R> done = new ArrayList<>(part.size());
                    for (T item : part) done.add(step.apply(item));
                    result.complete(done);
                } catch (Throwable e) {
                    result.completeExceptionally(e);
                }
            });
        }
        Futures.await(CompletableFuture.allOf(slices.toArray(CompletableFuture<?>[]::new)));
        List<R> results = new ArrayList<>(items.size());
        for (CompletableFuture<List<R>> part : slices) results.addAll(part.join());
        return results;
    }

    @SuppressWarnings("ThreadPriorityCheck")
    private void work(boolean spare) {
        while (true) {
            Account account;
            Runnable task;
            lock.lock();
            try {
                account = awaitAccount(spare);
                if (account == null) return;
                // An account that is held back gets no credit for that, and a newcomer does not start from it.
                account.usedNanos = Math.max(account.usedNanos, leastUsedNanos);
                leastUsedNanos = account.usedNanos;
                task = account.tasks.remove();
                if (account.tasks.isEmpty()) waiting.remove(account);
            } finally {
                lock.unlock();
            }
            runCharged(account, task);
            // The system would let this thread use up its time slice before one that a small request has woken.
            if (spareUntilNanos - clock.getAsLong() > 0) Thread.yield();
        }
    }

    /** The account whose turn it is, or null once all is done. */
    private @Nullable Account awaitAccount(boolean spare) {
        while (true) {
            if (closed && waiting.isEmpty()) return null;
            long sparingNanos = spare && !closed ? spareUntilNanos - clock.getAsLong() : 0;
            Account next = null;
            for (Account account : waiting) {
                if (sparingNanos > 0 && account.kind != Kind.PROMPT) continue;
                if (next == null || account.usedNanos < next.usedNanos) next = account;
            }
            if (next != null) return next;
            Condition signal = spare ? arrivedForSpare : arrived;
            if (waiting.isEmpty()) signal.awaitUninterruptibly();
            else {
                var _ = Uninterruptibles.awaitUninterruptibly(signal, Duration.ofNanos(sparingNanos));
            }
        }
    }

    private void runCharged(Account account, Runnable task) {
        long start = clock.getAsLong();
        try {
            task.run();
        } catch (Throwable e) {
            LOG.error("A task failed", e);
        }
        long used = clock.getAsLong() - start;
        lock.lock();
        try {
            account.usedNanos += used;
            if (account.kind == Kind.LARGE_SAVES)
                savesOweNanos += Math.min(used, LONGEST_MERGE_NANOS) * TIME_TO_MERGE / Math.max(1, size() - 1);
        } finally {
            lock.unlock();
        }
    }

    /** Finishes what is queued. */
    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
            arrived.signalAll();
            arrivedForSpare.signal();
        } finally {
            lock.unlock();
        }
        threads.forEach(Futures::join);
    }
}
