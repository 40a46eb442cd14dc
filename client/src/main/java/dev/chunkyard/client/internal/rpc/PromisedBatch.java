package dev.chunkyard.client.internal.rpc;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.BatchLoadRequest;
import dev.chunkyard.v1.BatchLoadResponse;
import dev.chunkyard.v1.LoadedChunk;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Chunks that were asked for ahead, in the order in which loads are expected. Another thread decodes the next few meanwhile. */
final class PromisedBatch {
    private static final int DECODED_AHEAD = 24;
    private static final Duration LONGEST_WAIT = Duration.ofMillis(100);

    private final Target target;
    private final List<ChunkPos> chunks;
    private final AtomicReferenceArray<@Nullable Fetched> decoded;
    private final CountDownLatch answered = new CountDownLatch(1);
    private final long askedNanos = System.nanoTime();
    private volatile BatchLoadResponse answer = BatchLoadResponse.getDefaultInstance();

    @GuardedBy("this")
    private int taken;

    @GuardedBy("this")
    private int nextToDecode;

    @GuardedBy("this")
    private boolean decoding;

    PromisedBatch(Target target, List<ChunkPos> chunks) {
        this.target = target;
        this.chunks = chunks;
        decoded = new AtomicReferenceArray<>(chunks.size());
    }

    /** Makes one attempt, and returns whether it brought a promise that has not ended. */
    boolean fetch(Link link) {
        try {
            BatchLoadRequest.Builder request =
                    BatchLoadRequest.newBuilder().setDimension(target.wire()).setAhead(true);
            for (ChunkPos pos : chunks) request.addChunksBuilder().setX(pos.x()).setZ(pos.z());
            answer = link.chunks().batchLoad(request.build());
        } catch (RuntimeException _) {
            // A load that needs one of these makes its own call, which retries or tells the cause.
        } finally {
            answered.countDown();
        }
        return endNanos() - System.nanoTime() > 0;
    }

    /** When the promise ends: a tenth early, in case the server's clock runs faster. */
    long endNanos() {
        return askedNanos + answer.getPromisedMillis() * 900_000L;
    }

    /** Null unless the chunk comes soon, and was still current when its load began. */
    @Nullable
    Fetched take(int index, long begunNanos) {
        if (!Uninterruptibles.awaitUninterruptibly(answered, LONGEST_WAIT.minusNanos(begunNanos - askedNanos))
                || begunNanos - endNanos() >= 0) return null;
        if (moveTo(index)) Thread.startVirtualThread(this::decodeAhead);
        return decoded.getAndSet(index, null) instanceof Fetched ready ? ready : usable(index);
    }

    /** A repair waits for no promise, and a failure may have passed, so only these two outcomes are taken. */
    private @Nullable Fetched usable(int index) {
        if (index >= answer.getChunksCount()) return null;
        LoadedChunk chunk = answer.getChunks(index);
        return chunk.getOutcome() == LoadedChunk.Outcome.FOUND || chunk.getOutcome() == LoadedChunk.Outcome.ABSENT
                ? Fetched.of(chunk, answer.getRollbacks())
                : null;
    }

    /** Returns whether to start decoding. */
    private synchronized boolean moveTo(int index) {
        taken = index;
        if (decoding || nextToDecode >= Math.min(chunks.size(), index + DECODED_AHEAD / 2)) return false;
        decoding = true;
        return true;
    }

    private void decodeAhead() {
        try {
            for (int index; (index = claimNext()) >= 0; ) {
                if (usable(index) instanceof Fetched fetched) decoded.set(index, fetched.decodedNow(target));
            }
        } catch (RuntimeException _) {
            // The load of that chunk meets the same fault. The others decode for themselves from here on.
        }
    }

    /** Leaves the very next chunk to its load, which would not wait for it. Negative when far enough ahead. */
    private synchronized int claimNext() {
        nextToDecode = Math.max(nextToDecode, taken + 2);
        decoding = nextToDecode < Math.min(chunks.size(), taken + DECODED_AHEAD);
        return decoding ? nextToDecode++ : -1;
    }
}
