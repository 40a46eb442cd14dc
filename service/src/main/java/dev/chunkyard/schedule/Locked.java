package dev.chunkyard.schedule;

import java.util.concurrent.locks.Lock;

/** A lock that is held until this is closed. */
public record Locked(Lock lock) implements AutoCloseable {
    public static Locked hold(Lock lock) {
        lock.lock();
        return new Locked(lock);
    }

    @Override
    public void close() {
        lock.unlock();
    }
}
