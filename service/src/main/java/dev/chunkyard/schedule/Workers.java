package dev.chunkyard.schedule;

import dev.chunkyard.metrics.Histograms;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A fixed pool for heavy work. Tasks are slices of a few milliseconds that never wait for one another, and the next one
 * is taken from the account that has used least time. An account that was idle gets no credit for that. The queues are
 * bounded by their callers, who each wait for what they submit.
 */
public final class Workers implements AutoCloseable {
    /** One user of the processor: a shard, or a kind of background work. */
    public static final class Account {
        private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
        private long usedNanos;
    }

    /** The work for one item. */
    public interface Step<T, R> {
        R apply(T item) throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Workers.class);

    private final List<Thread> threads = new ArrayList<>();
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition arrived = lock.newCondition();
    private final List<Account> waiting = new ArrayList<>();
    private final LongSupplier clock;
    private final Timer queued;
    private long leastUsedNanos;
    private boolean closed;

    public Workers(int size, MeterRegistry registry) {
        this(size, System::nanoTime, registry);
    }

    Workers(int size, LongSupplier clock, MeterRegistry registry) {
        this.clock = clock;
        queued = Histograms.timer(
                registry, "chunkyard.worker.queue", "How long a slice of heavy work waited for a core");
        for (int i = 0; i < size; i++)
            threads.add(
                    Thread.ofPlatform().daemon().name("chunkyard-worker-" + i).start(this::work));
    }

    public int size() {
        return threads.size();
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
                Histograms.lap(queued, submitted);
                task.run();
            });
            arrived.signal();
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

    private void work() {
        while (true) {
            Account account;
            Runnable task;
            lock.lock();
            try {
                while (waiting.isEmpty()) {
                    if (closed) return;
                    arrived.awaitUninterruptibly();
                }
                account = Collections.min(waiting, Comparator.comparingLong(candidate -> candidate.usedNanos));
                leastUsedNanos = Math.max(leastUsedNanos, account.usedNanos);
                task = account.tasks.remove();
                if (account.tasks.isEmpty()) waiting.remove(account);
            } finally {
                lock.unlock();
            }
            runCharged(account, task);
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
        } finally {
            lock.unlock();
        }
        threads.forEach(Futures::join);
    }
}
