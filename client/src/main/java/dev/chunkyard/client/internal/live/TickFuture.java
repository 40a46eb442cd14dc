package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.minestom.TickThreads;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A future that needs a tick's end, and so must know when the tick blocks on it, or on one that follows from it. */
final class TickFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    private final Runnable runHere;
    private final BooleanSupplier mustRunHere;
    private final Thread owner = Thread.currentThread();
    private final Queue<TickFuture<?>> derived = new ConcurrentLinkedQueue<>();

    private TickFuture(Runnable runHere, BooleanSupplier mustRunHere) {
        this.runHere = runHere;
        this.mustRunHere = mustRunHere;
    }

    /** Starts a task that may be run twice: a thread that would keep the first run from ending runs it itself. */
    static TickFuture<Void> start(Runnable task, BooleanSupplier mustRunHere) {
        CompletableFuture<Void> outcome = new CompletableFuture<>();
        Runnable run = () -> {
            try {
                task.run();
                outcome.complete(null);
            } catch (Throwable e) {
                outcome.completeExceptionally(e instanceof CompletionException ? e : new CompletionException(e));
            }
        };
        TickFuture<Void> future = new TickFuture<>(run, mustRunHere);
        var _ = outcome.whenComplete((_, failure) -> {
            if (failure == null) future.complete(null);
            else future.completeExceptionally(failure);
        });
        Thread.startVirtualThread(run);
        return future;
    }

    /** Whether its tick is blocked on some future, while one that does not know of us, such as allOf's, depends on this. */
    boolean mayBlockItsTick() {
        return LockSupport.getBlocker(owner) instanceof ForkJoinPool.ManagedBlocker && hasForeignDependent();
    }

    private boolean hasForeignDependent() {
        return getNumberOfDependents() > derived.size() || derived.stream().anyMatch(TickFuture::hasForeignDependent);
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        TickFuture<U> next = new TickFuture<>(runHere, mustRunHere);
        derived.add(next);
        return next;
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
        if (!isDone() && mustRunHere.getAsBoolean()) runHere.run();
        return isDone() ? () -> {} : TickThreads.waiting();
    }
}
