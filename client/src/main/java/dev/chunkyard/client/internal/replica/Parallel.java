package dev.chunkyard.client.internal.replica;

import dev.chunkyard.client.internal.minestom.TickThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/** Runs tasks side by side on virtual threads. */
public final class Parallel {
    private Parallel() {}

    /** Returns when all have ended, and then throws the first failure, with the others suppressed. */
    public static void run(List<Runnable> tasks) {
        run(tasks, false);
    }

    /** With {@code inTurn}, all run on this thread. */
    public static void run(List<Runnable> tasks, boolean inTurn) {
        if (tasks.size() == 1) {
            tasks.getFirst().run();
            return;
        }
        Executor executor = inTurn ? Runnable::run : Thread::startVirtualThread;
        List<CompletableFuture<Void>> started = tasks.stream()
                .map(task -> CompletableFuture.runAsync(task, executor))
                .toList();
        List<RuntimeException> failures = new ArrayList<>();
        for (CompletableFuture<Void> task : started) {
            try (var _ = TickThreads.waiting()) {
                task.join();
            } catch (CompletionException e) {
                failures.add(e.getCause() instanceof RuntimeException cause ? cause : e);
            }
        }
        throwFirst(failures);
    }

    public static void throwFirst(List<? extends RuntimeException> failures) {
        if (failures.isEmpty()) return;
        RuntimeException first = failures.getFirst();
        failures.stream().distinct().skip(1).limit(8).forEach(first::addSuppressed);
        throw first;
    }
}
