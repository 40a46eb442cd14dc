package dev.chunkyard.client.internal.live;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * How many rollbacks the game has caught up with, which its edits are stamped with. The count rises only once every chunk
 * shows the rollback, so that an edit in two chunks is never accepted in one and refused in the other.
 *
 * <p>Older edits may be unanswered by then, and newer ones may build on them. Until that is settled, edits are in doubt.
 */
final class RollbackEpoch {
    private record Catching(int count, CompletableFuture<Void> shown) {}

    private final LiveChunks chunks;
    private final Adoptions adoptions;
    private final Outbox outbox;

    /** Both are negative until the server has said. */
    private volatile int heard = -1;

    private volatile int count = -1;

    private volatile @Nullable Catching catching;

    /** The last tick that may hold a doomed edit, or negative. These two are guarded by the instance's monitor. */
    private long doubtful = -1;

    private long undos;

    RollbackEpoch(LiveChunks chunks, Adoptions adoptions, Outbox outbox) {
        this.chunks = chunks;
        this.adoptions = adoptions;
        this.outbox = outbox;
    }

    int count() {
        return Math.max(0, count);
    }

    boolean isInDoubt() {
        return doubtful >= 0;
    }

    boolean isCaughtUp() {
        return count == heard;
    }

    /** Whether a chunk that was fetched after this many rollbacks has all that we have heard of. */
    boolean admits(int fetched) {
        synchronized (this) {
            if (heard < 0) heard = count = fetched;
        }
        return fetched >= heard;
    }

    /** The feed has given the count. */
    void hear(int now) {
        synchronized (this) {
            if (heard < 0) count = heard = now;
            if (heard == now) return;
            heard = now;
        }
        var _ = chunks.sync().thenRun(() -> catching = new Catching(now, adoptions.whenShown(true)));
    }

    /** At a tick's end, after its edits are captured and the adoptions are done. */
    void update() {
        if (catching instanceof Catching next
                && next.count() != count
                && next.shown().isDone()) {
            count = next.count();
            doubtful = outbox.newest();
        }
        if (!isInDoubt()) return;
        // In this order: a refusal is noted before its tick counts as answered.
        boolean answered = outbox.isAnswered(doubtful);
        long now = adoptions.undos();
        if (now < 0 || now != undos) doubtful = outbox.newest();
        else if (answered) doubtful = -1;
        undos = now;
    }
}
