package dev.chunkyard.client.internal.rpc;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.BatchLoadRequest;
import dev.chunkyard.v1.BatchLoadResponse;
import dev.chunkyard.v1.LoadedChunk;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Spares a run of loads, each beside the last and begun as that one ends, its round trips. It fetches the square of chunks that the
 * run is in and the next on its way, with the server's promise that they will not change for a moment. A load that begins within
 * that moment gets what a call of its own would. Then the square is dropped.
 */
final class ReadAhead {
    private static final int SIDE = 8;
    private static final int MOST_SQUARES = 16;

    /** Each load earns this many chunks of reading ahead, which bounds the traffic that a bad guess wastes. */
    private static final int CREDIT_A_LOAD = 8;

    private static final int MOST_CREDIT = 4 * SIDE * SIDE;
    private static final int STEPS_OF_A_RUN = 2;
    private static final long LONGEST_GAP_NANOS = 10_000_000;
    private static final Duration LONGEST_WAIT = Duration.ofMillis(100);
    private static final Duration REST = Duration.ofSeconds(1);

    private static final class Square {
        final CountDownLatch answered = new CountDownLatch(1);
        final long askedNanos = System.nanoTime();
        volatile BatchLoadResponse answer = BatchLoadResponse.getDefaultInstance();

        /** A tenth early, in case the server's clock runs faster. */
        long endNanos() {
            return askedNanos + answer.getPromisedMillis() * 900_000L;
        }
    }

    private final Link link;
    private final Target target;

    /** By their lowest corners. */
    @GuardedBy("this")
    private final Map<ChunkPos, Square> squares = new HashMap<>();

    @GuardedBy("this")
    private int credit = MOST_CREDIT;

    @GuardedBy("this")
    private int loads;

    @GuardedBy("this")
    private int steps;

    @GuardedBy("this")
    private @Nullable ChunkPos last;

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
        if (!(follow(pos, now) instanceof Square square)
                || !Uninterruptibles.awaitUninterruptibly(square.answered, LONGEST_WAIT)) return null;
        BatchLoadResponse answer = square.answer;
        int index = Math.floorMod(pos.z(), SIDE) * SIDE + Math.floorMod(pos.x(), SIDE);
        if (now - square.endNanos() >= 0 || index >= answer.getChunksCount()) return null;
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

    /** A run outlasts one jump, as from the end of a row to the start of the next. */
    private synchronized @Nullable Square follow(ChunkPos pos, long now) {
        ChunkPos from = last;
        last = pos;
        credit = Math.min(MOST_CREDIT, credit + CREDIT_A_LOAD);
        if (loads++ > 0 || from == null || now - lastEndNanos > LONGEST_GAP_NANOS) {
            steps = 0;
        } else {
            int dx = pos.x() - from.x(), dz = pos.z() - from.z();
            boolean beside = Math.max(Math.abs(dx), Math.abs(dz)) == 1;
            steps = Math.clamp(steps + (beside ? 1 : -1), 0, STEPS_OF_A_RUN + 1);
            if (steps >= STEPS_OF_A_RUN && now - restEndNanos >= 0) {
                ask(corner(pos));
                if (beside) ask(corner(pos.offset(dx * SIDE, dz * SIDE)));
            }
        }
        return squares.isEmpty() ? null : squares.get(corner(pos));
    }

    @GuardedBy("this")
    private void ask(ChunkPos corner) {
        if (squares.containsKey(corner) || squares.size() == MOST_SQUARES || credit < SIDE * SIDE) return;
        credit -= SIDE * SIDE;
        Square square = new Square();
        squares.put(corner, square);
        Thread.startVirtualThread(() -> fetchAndKeep(corner, square));
    }

    private void fetchAndKeep(ChunkPos corner, Square square) {
        BatchLoadRequest.Builder request =
                BatchLoadRequest.newBuilder().setDimension(target.wire()).setAhead(true);
        for (int i = 0; i < SIDE * SIDE; i++)
            request.addChunksBuilder().setX(corner.x() + i % SIDE).setZ(corner.z() + i / SIDE);
        try {
            square.answer = link.chunks().batchLoad(request.build());
        } catch (RuntimeException _) {
            // A load that needs one of these makes its own call, which retries or tells the cause.
        } finally {
            if (square.answer.getPromisedMillis() == 0) rest();
            square.answered.countDown();
        }
        Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(square.endNanos() - System.nanoTime()));
        synchronized (this) {
            squares.remove(corner);
        }
    }

    private synchronized void rest() {
        restEndNanos = System.nanoTime() + REST.toNanos();
    }

    private static ChunkPos corner(ChunkPos pos) {
        return new ChunkPos(pos.x() & -SIDE, pos.z() & -SIDE);
    }
}
