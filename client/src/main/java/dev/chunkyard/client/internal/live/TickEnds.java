package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.internal.minestom.TickThreads;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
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

    /** The futures that this tick's threads have been given. */
    private final Queue<TickFuture<?>> given = new ConcurrentLinkedQueue<>();

    private volatile @Nullable Thread undivided;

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
        if (Thread.currentThread().equals(undivided))
            throw new IllegalStateException("A save cannot be awaited inside atomically(), which it waits for");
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
        TickFuture<Void> future = TickFuture.start(task, this::isHeldByThisThread);
        if (TickThreads.isCurrent() && !stopped) given.add(future);
        return future;
    }

    /** Minestom calls handlers and some listeners under the instance's monitor, which keeps every other thread's end out. */
    boolean isHeldByThisThread() {
        return Thread.holdsLock(instance);
    }

    /** Runs code within which no end may fall. Needs the instance's monitor. */
    void undivided(Runnable code) {
        Thread outer = undivided;
        undivided = Thread.currentThread();
        try {
            code.run();
        } finally {
            undivided = outer;
        }
    }

    private void endEarlyIfNoneCanCome(Duration waited) {
        if (stopped
                || !instance.isRegistered()
                || TickThreads.isCurrent()
                || TickThreads.isAnyWaiting()
                || isHeldByThisThread()
                || (waited.compareTo(STUCK) > 0 && given.stream().anyMatch(TickFuture::mayBlockItsTick))) {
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
        if (!early) given.clear();
        try {
            waiting.complete(end.run(early));
        } finally {
            waiting.complete(false);
        }
    }
}
