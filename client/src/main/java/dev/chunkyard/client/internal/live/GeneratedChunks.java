package dev.chunkyard.client.internal.live;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.client.internal.replica.DirectSaver;
import dev.chunkyard.client.internal.replica.Replica;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Stores chunks before the game has them. A lone one goes at once. Those that come while a save is under way share the
 * next, so that the server syncs once for all of them, and lights each beside its neighbours instead of again for each.
 */
final class GeneratedChunks {
    /** The server lets a larger save rest while other shards are active, and players wait for these. */
    private static final int MOST_CHUNKS = 32;

    /** A save that takes longer is in trouble, and every load is to have its own patience with that. */
    private static final long GATHERING_NANOS = 10_000_000;

    private record Save(List<Replica> replicas, CompletableFuture<@Nullable Void> answered) {}

    private final DirectSaver saver;

    @GuardedBy("this")
    private @Nullable Save gathering;

    @GuardedBy("this")
    private Future<?> latest = CompletableFuture.completedFuture(null);

    GeneratedChunks(DirectSaver saver) {
        this.saver = saver;
    }

    /** Returns once the server has answered. After a failure nobody may use the replica. */
    void store(Replica replica) {
        saver.prepare(replica);
        Save save;
        Future<?> earlier = null;
        synchronized (this) {
            if (gathering == null || gathering.replicas().size() == MOST_CHUNKS) {
                gathering = new Save(new ArrayList<>(), new CompletableFuture<>());
                earlier = latest;
                latest = gathering.answered();
            }
            save = gathering;
            save.replicas().add(replica);
        }
        if (earlier != null) sendAfter(earlier, save);
        try {
            save.answered().join();
        } catch (CompletionException e) {
            saver.forget(replica);
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private void sendAfter(Future<?> earlier, Save save) {
        var _ = Waits.isDoneWithin(earlier, GATHERING_NANOS);
        synchronized (this) {
            if (save.equals(gathering)) gathering = null;
        }
        try {
            saver.send(save.replicas());
            save.answered().complete(null);
        } catch (RuntimeException | Error e) {
            save.answered().completeExceptionally(e);
        }
    }
}
