package dev.chunkyard.commit;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * Promises that some chunks and their light will not change for a moment, so that a shard may read them before it needs them.
 *
 * <p>A change announces itself before it goes to the log, and waits until the promises in its way have run out. None is given
 * against an announced change, so it waits at most {@link #LENGTH}. Its world then gets no promises for a while.
 */
public final class ReadPromises {
    public static final Duration LENGTH = Duration.ofMillis(100);

    private static final Duration REST = Duration.ofSeconds(5);
    private static final int MOST = 1024;

    /** {@code area} includes the ring of chunks whose blocks could change the light. */
    private record Promise(UUID world, String dimension, Box area, long endNanos) {}

    /** An announced change. Close it once it is applied or has failed. */
    final class Change implements AutoCloseable {
        private final UUID world;
        private final Predicate<Promise> concerns;

        private Change(UUID world, Predicate<Promise> concerns) {
            this.world = world;
            this.concerns = concerns;
        }

        private boolean wouldBreak(Promise promise) {
            return promise.world().equals(world) && concerns.test(promise);
        }

        @Override
        public void close() {
            synchronized (ReadPromises.this) {
                changes.remove(this);
            }
        }
    }

    private final boolean sharedLog;

    /** Oldest first. */
    @GuardedBy("this")
    private final Deque<Promise> promises = new ArrayDeque<>();

    @GuardedBy("this")
    private final Set<Change> changes = new HashSet<>();

    @GuardedBy("this")
    private final Map<UUID, Long> restEndNanos = new HashMap<>();

    @GuardedBy("this")
    private long inheritedEndNanos = System.nanoTime();

    @GuardedBy("this")
    private boolean leading;

    ReadPromises(boolean sharedLog) {
        this.sharedLog = sharedLog;
    }

    /** Nobody knows what the last leader of a cluster promised, so the first changes wait as if it were everything. */
    synchronized void start() {
        leading = true;
        if (sharedLog) inheritedEndNanos = System.nanoTime() + LENGTH.toNanos();
    }

    /** A single server keeps its promises before it stops. After a crash, a new process takes longer than they last. */
    void stop() {
        long endNanos = System.nanoTime();
        synchronized (this) {
            leading = false;
            if (!sharedLog && !promises.isEmpty()) endNanos = promises.getLast().endNanos();
        }
        sleepUntil(endNanos);
    }

    /** Whether these chunks, as they are read after this call, stay so until {@link #LENGTH} from now. */
    public boolean give(Dimension dimension, List<ChunkPos> chunks) {
        if (chunks.isEmpty()) return false;
        Box area = ring(chunks.getFirst());
        for (ChunkPos pos : chunks) area = area.span(ring(pos));
        return give(dimension.world().id(), dimension.key(), area);
    }

    /** Returns once these chunks may change. */
    Change announce(Dimension dimension, List<ChunkPos> chunks) {
        return announce(new Change(
                dimension.world().id(),
                promise -> promise.dimension().equals(dimension.key())
                        && chunks.stream().anyMatch(promise.area()::touches)));
    }

    /** Returns once anything in the world may change. */
    Change announce(World world) {
        return announce(new Change(world.id(), _ -> true));
    }

    private synchronized boolean give(UUID world, String dimension, Box area) {
        long now = System.nanoTime();
        forgetEnded(now);
        restEndNanos.values().removeIf(end -> end - now <= 0);
        if (!leading || promises.size() == MOST || restEndNanos.containsKey(world)) return false;
        Promise promise = new Promise(world, dimension, area, now + LENGTH.toNanos());
        for (Change change : changes) {
            if (change.wouldBreak(promise)) return false;
        }
        return promises.add(promise);
    }

    private Change announce(Change change) {
        long endNanos;
        synchronized (this) {
            long now = System.nanoTime();
            forgetEnded(now);
            changes.add(change);
            endNanos = inheritedEndNanos;
            for (Promise promise : promises) {
                if (!change.wouldBreak(promise)) continue;
                if (promise.endNanos() - endNanos > 0) endNanos = promise.endNanos();
                restEndNanos.put(change.world, now + REST.toNanos());
            }
        }
        sleepUntil(endNanos);
        return change;
    }

    @GuardedBy("this")
    private void forgetEnded(long now) {
        while (!promises.isEmpty() && promises.getFirst().endNanos() - now <= 0) promises.removeFirst();
    }

    private static Box ring(ChunkPos pos) {
        return new Box((pos.x() - 1) * 16, 0, (pos.z() - 1) * 16, (pos.x() + 1) * 16, 0, (pos.z() + 1) * 16);
    }

    private static void sleepUntil(long nanos) {
        long left = nanos - System.nanoTime();
        if (left > 0) Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(left));
    }
}
