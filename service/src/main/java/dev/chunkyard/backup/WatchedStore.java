package dev.chunkyard.backup;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.backup.store.ObjectStore;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts the calls to a store, and makes each on a thread of its own. So one that hangs can be left behind, and the
 * interrupts of the SDK never reach a thread that writes the server's files.
 */
record WatchedStore(ObjectStore store, Meters meters, BooleanSupplier patient) implements ObjectStore {
    @Override
    public byte @Nullable [] get(String name) throws IOException {
        return call(() -> Optional.ofNullable(store.get(name))).orElse(null);
    }

    @Override
    public void put(String name, byte[] bytes) throws IOException {
        var _ = call(() -> {
            store.put(name, bytes);
            return true;
        });
        meters.uploaded().increment(bytes.length);
    }

    @Override
    public boolean putIfAbsent(String name, byte[] bytes) throws IOException {
        boolean written = call(() -> store.putIfAbsent(name, bytes));
        if (written) meters.uploaded().increment(bytes.length);
        return written;
    }

    @Override
    public List<String> list(String folder, String after, String before) throws IOException {
        return call(() -> store.list(folder, after, before));
    }

    @Override
    public List<String> folders() throws IOException {
        return call(store::folders);
    }

    @Override
    public void delete(List<String> names) throws IOException {
        if (names.isEmpty()) return;
        var _ = call(() -> {
            store.delete(names);
            return true;
        });
    }

    private <T> T call(Callable<T> call) throws IOException {
        FutureTask<T> task = new FutureTask<>(call);
        if (patient.getAsBoolean()) {
            meters.requests().increment();
            Thread.ofVirtual().name("chunkyard-backup-call").start(task);
        }
        while (patient.getAsBoolean()) {
            try {
                return Uninterruptibles.getUninterruptibly(task, Duration.ofMillis(50));
            } catch (TimeoutException _) {
                // Only to look at the patience again.
            } catch (ExecutionException e) {
                throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
            }
        }
        task.cancel(true);
        throw new IOException("the store had not answered when the backup stopped");
    }

    /** The store outlives it. */
    @Override
    public void close() {}
}
