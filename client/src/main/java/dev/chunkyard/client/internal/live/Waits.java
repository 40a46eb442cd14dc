package dev.chunkyard.client.internal.live;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;

/** Waiting with a limit. */
final class Waits {
    private Waits() {}

    static boolean isDoneWithin(Future<?> future, long nanos) {
        try {
            Uninterruptibles.getUninterruptibly(future, nanos, TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException _) {
            // The caller asks the future.
        }
        return future.isDone();
    }

    /** Runs {@code action} under a lock. False if that was not to be had in time. */
    static boolean holding(Lock lock, long nanos, Runnable action) {
        if (!lock.tryLock() && !Uninterruptibles.tryLockUninterruptibly(lock, nanos, TimeUnit.NANOSECONDS))
            return false;
        try {
            action.run();
            return true;
        } finally {
            lock.unlock();
        }
    }
}
