package dev.chunkyard.bench;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** Does one small write after another on a thread of its own, and notes how long each takes. */
final class Probe implements AutoCloseable {
    private final CompletableFuture<?> running;
    private volatile boolean ending;

    @GuardedBy("this")
    private Samples millis = new Samples();

    Probe(Runnable write) {
        running = CompletableFuture.runAsync(
                () -> {
                    for (; !ending; LockSupport.parkNanos(5_000_000)) {
                        long start = System.nanoTime();
                        write.run();
                        synchronized (this) {
                            millis.add((System.nanoTime() - start) / 1e6);
                        }
                    }
                },
                Thread::startVirtualThread);
    }

    /** The times since the last call, once the write that is under way and this many more have ended. */
    @CanIgnoreReturnValue
    Samples take(int more) {
        for (int wanted = count() + 1 + more; count() < wanted; LockSupport.parkNanos(5_000_000)) {
            if (running.isDone()) running.join();
        }
        synchronized (this) {
            Samples taken = millis;
            millis = new Samples();
            return taken;
        }
    }

    private synchronized int count() {
        return millis.count();
    }

    @Override
    public void close() {
        ending = true;
        running.join();
    }
}
