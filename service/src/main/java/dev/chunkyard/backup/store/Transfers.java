package dev.chunkyard.backup.store;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Calls to a store that run side by side, and whose results are taken in the order of their start. Not thread-safe. */
public final class Transfers<T> implements AutoCloseable {
    /** Fetches what belongs to an item. */
    public interface Fetch<K, T> {
        T fetch(K item) throws IOException;
    }

    /** Takes what was fetched, and says whether to go on. */
    public interface Taker<T> {
        boolean take(T result) throws IOException;
    }

    /** Not virtual ones: a JVM that is ending waits 300 ms for the thread that polls their sockets. */
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("chunkyard-transfer").factory());

    private final Deque<Future<T>> running = new ArrayDeque<>();

    /** Fetches up to {@code ahead} items at once. The failure of one that is never taken does not count. */
    public static <K, T> void each(Iterator<K> items, int ahead, Fetch<K, T> fetch, Taker<T> taker) throws IOException {
        try (Transfers<T> transfers = new Transfers<>()) {
            do {
                while (transfers.count() < ahead && items.hasNext()) {
                    K item = items.next();
                    transfers.start(() -> fetch.fetch(item));
                }
            } while (transfers.count() > 0 && taker.take(transfers.takeOldest()));
        }
    }

    public void start(Callable<T> call) {
        running.add(threads.submit(call));
    }

    public int count() {
        return running.size();
    }

    public T takeOldest() throws IOException {
        try {
            return Uninterruptibles.getUninterruptibly(running.remove());
        } catch (ExecutionException e) {
            Throwable cause = requireNonNull(e.getCause());
            Throwables.throwIfInstanceOf(cause, IOException.class);
            Throwables.throwIfUnchecked(cause);
            throw new IOException(cause);
        }
    }

    /** Waits for those that still run, so that none outlives its job. */
    @Override
    public void close() {
        threads.close();
    }
}
