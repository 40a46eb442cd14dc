package dev.chunkyard.client.internal.rpc;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Limits;
import dev.chunkyard.transport.LeaderChannel;
import dev.chunkyard.v1.BatchLoadRequest;
import dev.chunkyard.v1.BatchLoadResponse;
import io.grpc.Status;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;

/** Loads chunks. A lone load goes at once; those that arrive while a call is under way travel together. */
public final class Fetcher {
    private static final int CALLS = 3;
    private static final int BATCH = 256;

    /** A call costs as much as dozens of chunks in it, so a batch waits for more while they keep coming, but only so often. */
    private static final int GATHERINGS = 8;

    private static final Duration GATHERING = Duration.ofNanos(250_000);

    private record Wanted(ChunkPos pos, CompletableFuture<Fetched> answer) {}

    private final Link link;
    private final Target target;
    private final boolean anyCopy;
    private final ReadAhead ahead;
    private final Set<ChunkPos> failing = ConcurrentHashMap.newKeySet();

    @GuardedBy("this")
    private final Deque<Wanted> queue = new ArrayDeque<>();

    @GuardedBy("this")
    private int calls;

    @GuardedBy("this")
    private boolean gathering;

    /** With {@code anyCopy}, a cluster's followers take the loads too. */
    public Fetcher(Link link, Target target, boolean anyCopy) {
        this.anyCopy = anyCopy;
        this.link = link;
        this.target = target;
        ahead = new ReadAhead(link, target);
    }

    public Fetched fetch(ChunkPos pos) {
        if (Math.abs((long) pos.x()) > Limits.CHUNK_COORDINATE || Math.abs((long) pos.z()) > Limits.CHUNK_COORDINATE) {
            throw new RefusedException(
                    "The " + target.describe(pos) + " is beyond the limit of " + Limits.CHUNK_COORDINATE
                            + " chunks from the centre",
                    null);
        }
        long start = System.nanoTime();
        try {
            Fetched fetched = ahead.begin(pos);
            if (fetched == null) fetched = link.call("load " + target.describe(pos), () -> attempt(pos));
            link.metrics().loaded(System.nanoTime() - start);
            return fetched;
        } finally {
            ahead.end();
        }
    }

    /** Whether the last attempt to load a chunk found it, or the server, unavailable. */
    public boolean isFailing(ChunkPos pos) {
        return failing.contains(pos);
    }

    private Fetched attempt(ChunkPos pos) {
        Wanted wanted = new Wanted(pos, new CompletableFuture<>());
        if (beginCallOrQueue(wanted)) {
            answer(List.of(wanted));
            endCall();
        }
        try {
            Fetched fetched = wanted.answer().join();
            failing.remove(pos);
            return fetched;
        } catch (CompletionException e) {
            if (Status.fromThrowable(e).getCode() == Status.Code.UNAVAILABLE) failing.add(pos);
            else failing.remove(pos);
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** True if the caller is to make the call itself, which spares it two hand-overs between threads. */
    private synchronized boolean beginCallOrQueue(Wanted wanted) {
        if (calls == 0) {
            calls++;
            return true;
        }
        queue.add(wanted);
        gatherIfDue();
        return false;
    }

    private synchronized void endCall() {
        calls--;
        gatherIfDue();
    }

    @GuardedBy("this")
    private void gatherIfDue() {
        if (gathering || calls == CALLS || queue.isEmpty()) return;
        gathering = true;
        calls++;
        Thread.startVirtualThread(() -> {
            for (int i = 0, had = 0; i < GATHERINGS && waiting() > had && waiting() < BATCH; i++) {
                had = waiting();
                Uninterruptibles.sleepUninterruptibly(GATHERING);
            }
            answer(take());
            endCall();
        });
    }

    private synchronized int waiting() {
        return queue.size();
    }

    private void answer(List<Wanted> batch) {
        try {
            while (!batch.isEmpty()) batch = batch.subList(send(batch), batch.size());
        } catch (RuntimeException | Error e) {
            batch.forEach(wanted -> wanted.answer().completeExceptionally(e));
        }
    }

    private synchronized List<Wanted> take() {
        List<Wanted> batch = new ArrayList<>();
        while (batch.size() < BATCH && !queue.isEmpty()) batch.add(queue.remove());
        gathering = false;
        gatherIfDue();
        return batch;
    }

    /** Returns how many were answered. */
    private int send(List<Wanted> batch) {
        BatchLoadRequest.Builder request = BatchLoadRequest.newBuilder().setDimension(target.wire());
        batch.forEach(wanted -> request.addChunksBuilder()
                .setX(wanted.pos().x())
                .setZ(wanted.pos().z()));
        BatchLoadResponse response =
                link.chunks().withOption(LeaderChannel.ANY_COPY, anyCopy).batchLoad(request.build());
        for (int i = 0; i < response.getChunksCount(); i++) {
            try {
                batch.get(i).answer().complete(Fetched.of(response.getChunks(i), response.getRollbacks()));
            } catch (RuntimeException e) {
                batch.get(i).answer().completeExceptionally(e);
            }
        }
        return response.getChunksCount();
    }
}
