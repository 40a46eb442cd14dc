package dev.chunkyard.schedule;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Waiting that cannot be interrupted, since an interrupt would close the files that the thread goes on to use. */
public final class Futures {
    private Futures() {}

    /** The future's value, or its failure as it was thrown. */
    public static <T extends @Nullable Object> T await(CompletableFuture<T> future) throws IOException {
        try {
            return future.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IOException cause) throw cause;
            if (e.getCause() instanceof RuntimeException cause) throw cause;
            throw e;
        }
    }

    public static void join(Thread thread) {
        Uninterruptibles.joinUninterruptibly(thread);
    }
}
