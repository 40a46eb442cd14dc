package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.internal.minestom.TickThreads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import net.minestom.server.MinecraftServer;
import net.minestom.server.event.EventListener;
import net.minestom.server.event.server.ServerTickMonitorEvent;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;

/**
 * Runs a step at the end of each tick, when no game code is half done. Minestom ticks players and chunks after their
 * instance, so that is the end of the server's tick; only where a program ticks instances itself is it the instance's.
 *
 * <p>Whoever waits for an end gets one early if none can come: the tick is itself waiting, or there are no ticks.
 */
final class TickEnds {
    /** The step. */
    interface End {
        /** {@code early} outside a tick's true end. Returns false if some of the tick's edits are not captured yet. */
        boolean run(boolean early);
    }

    private static final Duration POLL = Duration.ofMillis(5);
    private static final Duration STUCK = Duration.ofSeconds(1);
    private static final Duration STOPPING_PATIENCE = Duration.ofSeconds(10);

    private final Instance instance;
    private final Duration patience;
    private final End end;
    private final EventListener<ServerTickMonitorEvent> listener =
            EventListener.of(ServerTickMonitorEvent.class, _ -> serverTickEnded());
    private final AtomicReference<CompletableFuture<Boolean>> next = new AtomicReference<>(new CompletableFuture<>());
    private final ReentrantLock ticking = new ReentrantLock();
    private volatile boolean everServerTicked;
    private volatile boolean serverTicked;
    private volatile boolean stopped;

    /** The tick thread that has been given a future in this tick. */
    private volatile @Nullable Thread asker;

    TickEnds(Instance instance, Duration patience, End end) {
        this.instance = instance;
        this.patience = patience;
        this.end = end;
    }

    void start() {
        MinecraftServer.getGlobalEventHandler().addListener(listener);
    }

    void stop() {
        stopped = true;
        MinecraftServer.getGlobalEventHandler().removeListener(listener);
    }

    /** Runs the instance's own tick. */
    void tick(Runnable tick) {
        ticking.lock();
        try {
            TickThreads.tick(() -> {
                tick.run();
                if (!serverTicked && !MinecraftServer.isStarted() && !stopped) runEnd(false);
                serverTicked = false;
            });
        } finally {
            ticking.unlock();
        }
    }

    /** Returns after an end that began after this call, and captured every edit. */
    void await() {
        long start = System.nanoTime();
        CompletableFuture<Boolean> ended = next.get();
        while (true) {
            Duration waited = Duration.ofNanos(System.nanoTime() - start);
            if (!ended.isDone()) endEarlyIfNoneCanCome(waited);
            if (ended.getNow(false)) return;
            if (ended.isDone()) ended = next.get();
            boolean stopping = everServerTicked && !MinecraftServer.isStarted();
            if (waited.compareTo(stopping ? STOPPING_PATIENCE : patience) > 0
                    || Thread.currentThread().isInterrupted()) {
                throw new UnavailableException(
                        "Could not save the tick's edits: the tick has not ended, or a block that it set is still waiting for its chunk, after "
                                + waited.toSeconds() + " s",
                        null);
            }
            if (Waits.isDoneWithin(ended, POLL.toNanos()) && ended.join()) return;
        }
    }

    /** Runs a task that awaits an end, for a caller that may be the tick and may block on the result. */
    CompletableFuture<Void> async(Runnable task) {
        if (TickThreads.isCurrent()) asker = Thread.currentThread();
        return new Awaitable<Void>()
                .completeAsync(
                        () -> {
                            task.run();
                            return null;
                        },
                        Thread::startVirtualThread);
    }

    private void endEarlyIfNoneCanCome(Duration waited) {
        // The last test is for a future that does not know of us, such as that of allOf.
        if (stopped
                || !instance.isRegistered()
                || TickThreads.isCurrent()
                || TickThreads.isAnyWaiting()
                || (waited.compareTo(STUCK) > 0
                        && asker instanceof Thread thread
                        && LockSupport.getBlocker(thread) instanceof ForkJoinPool.ManagedBlocker)) {
            runEnd(true);
        } else if (!MinecraftServer.isStarted()
                && !(everServerTicked && TickThreads.isAnyInGameCode())
                && ticking.tryLock()) {
            try {
                runEnd(true);
            } finally {
                ticking.unlock();
            }
        }
    }

    private void serverTickEnded() {
        everServerTicked = true;
        serverTicked = true;
        TickThreads.tick(() -> runEnd(false));
    }

    private void runEnd(boolean early) {
        CompletableFuture<Boolean> waiting = next.getAndSet(new CompletableFuture<>());
        if (!early) asker = null;
        try {
            waiting.complete(end.run(early));
        } finally {
            waiting.complete(false);
        }
    }

    /** A future that says when a tick blocks on it, or on one that follows from it. */
    private final class Awaitable<T extends @Nullable Object> extends CompletableFuture<T> {
        @Override
        public <U> CompletableFuture<U> newIncompleteFuture() {
            return new Awaitable<>();
        }

        @Override
        public T join() {
            try (var _ = waiting()) {
                return super.join();
            }
        }

        @Override
        public T get() throws InterruptedException, ExecutionException {
            try (var _ = waiting()) {
                return super.get();
            }
        }

        @Override
        public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
            try (var _ = waiting()) {
                return super.get(timeout, unit);
            }
        }

        private TickThreads.Wait waiting() {
            if (isDone()) return () -> {};
            if (Thread.holdsLock(instance))
                throw new IllegalStateException(
                        "A save cannot be awaited inside atomically() or setBlock(), which it waits for");
            return TickThreads.waiting();
        }
    }
}
