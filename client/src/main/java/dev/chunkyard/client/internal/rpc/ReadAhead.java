package dev.chunkyard.client.internal.rpc;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.BatchLoadRequest;
import dev.chunkyard.v1.BatchLoadResponse;
import dev.chunkyard.v1.LoadedChunk;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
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
    private static final Duration LONGEST_WAIT = Duration.ofMillis(100);
    private static final Duration REST = Duration.ofSeconds(1);

    private static final class Batch {
        final CountDownLatch answered = new CountDownLatch(1);
        final long askedNanos = System.nanoTime();
        volatile BatchLoadResponse answer = BatchLoadResponse.getDefaultInstance();

        /** A tenth early, in case the server's clock runs faster. */
        long endNanos() {
            return askedNanos + answer.getPromisedMillis() * 900_000L;
        }
    }

    private record Held(Batch batch, int index) {}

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
        if (!(follow(pos, now) instanceof Held(Batch batch, int index))
                || !Uninterruptibles.awaitUninterruptibly(batch.answered, LONGEST_WAIT)) return null;
        BatchLoadResponse answer = batch.answer;
        if (now - batch.endNanos() >= 0 || index >= answer.getChunksCount()) return null;
        LoadedChunk chunk = answer.getChunks(index);
        // A repair waits for no promise, and a failure may have passed.
        return chunk.getOutcome() == LoadedChunk.Outcome.FOUND || chunk.getOutcome() == LoadedChunk.Outcome.ABSENT
                ? Fetched.of(chunk, answer.getRollbacks())
                : null;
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
        Batch batch = new Batch();
        for (int i = 0; i < chunks.size(); i++) held.put(chunks.get(i), new Held(batch, i));
        Thread.startVirtualThread(() -> fetchAndKeep(chunks, batch));
    }

    private void fetchAndKeep(List<ChunkPos> chunks, Batch batch) {
        BatchLoadRequest.Builder request =
                BatchLoadRequest.newBuilder().setDimension(target.wire()).setAhead(true);
        for (ChunkPos pos : chunks) request.addChunksBuilder().setX(pos.x()).setZ(pos.z());
        try {
            batch.answer = link.chunks().batchLoad(request.build());
        } catch (RuntimeException _) {
            // A load that needs one of these makes its own call, which retries or tells the cause.
        } finally {
            if (batch.answer.getPromisedMillis() == 0) rest();
            batch.answered.countDown();
        }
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
