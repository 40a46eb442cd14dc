package dev.chunkyard.client.internal.rpc;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.ChunkPos;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Spares a run of loads, each begun as the last one ends, its round trips. It fetches what lies on the run's {@link Course}, with
 * the server's promise that it will not change for a moment. A load that begins within that moment gets what a call of its own
 * would. Then the chunks are dropped.
 */
final class ReadAhead {
    private static final int MOST_BATCHES = 8;

    /** Each load earns this many chunks of reading ahead, which bounds the traffic that bad guesses waste. */
    private static final int CREDIT_A_LOAD = 4;

    private static final int MOST_CREDIT = 3 * Course.MOST_CHUNKS;
    private static final long LONGEST_GAP_NANOS = 10_000_000;
    private static final Duration REST = Duration.ofSeconds(1);

    private record Held(PromisedBatch batch, int index) {}

    private final Link link;
    private final Target target;

    @GuardedBy("this")
    private final Map<ChunkPos, Held> held = new HashMap<>();

    @GuardedBy("this")
    private int batches;

    @GuardedBy("this")
    private int credit = MOST_CREDIT;

    @GuardedBy("this")
    private int loads;

    @GuardedBy("this")
    private @Nullable Course course;

    @GuardedBy("this")
    private long lastEndNanos;

    @GuardedBy("this")
    private long restEndNanos = System.nanoTime();

    ReadAhead(Link link, Target target) {
        this.link = link;
        this.target = target;
    }

    /** The chunk, if it was read ahead and is still current. Call {@link #end} in any case, when the load has ended. */
    @Nullable
    Fetched begin(ChunkPos pos) {
        long now = System.nanoTime();
        return follow(pos, now) instanceof Held(PromisedBatch batch, int index) ? batch.take(index, now) : null;
    }

    synchronized void end() {
        loads--;
        lastEndNanos = System.nanoTime();
    }

    private synchronized @Nullable Held follow(ChunkPos pos, long now) {
        credit = Math.min(MOST_CREDIT, credit + CREDIT_A_LOAD);
        if (loads++ > 0 || course == null || now - lastEndNanos > LONGEST_GAP_NANOS) {
            course = new Course(pos);
        } else {
            course.step(pos);
            if (credit > 0 && batches < MOST_BATCHES && now - restEndNanos >= 0) ask(course.wanted(held.keySet()));
        }
        return held.get(pos);
    }

    @GuardedBy("this")
    private void ask(List<ChunkPos> chunks) {
        if (chunks.isEmpty()) return;
        credit -= chunks.size();
        batches++;
        PromisedBatch batch = new PromisedBatch(target, chunks);
        for (int i = 0; i < chunks.size(); i++) held.put(chunks.get(i), new Held(batch, i));
        Thread.startVirtualThread(() -> fetchAndKeep(chunks, batch));
    }

    private void fetchAndKeep(List<ChunkPos> chunks, PromisedBatch batch) {
        if (!batch.fetch(link)) rest();
        Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(batch.endNanos() - System.nanoTime()));
        drop(chunks);
    }

    private synchronized void rest() {
        restEndNanos = System.nanoTime() + REST.toNanos();
    }

    private synchronized void drop(List<ChunkPos> chunks) {
        chunks.forEach(held::remove);
        batches--;
    }
}
