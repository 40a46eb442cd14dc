package dev.chunkyard.client;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.client.internal.minestom.MinestomVersion;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Limits;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveResponse;
import io.grpc.Status;
import java.time.Duration;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Numbers a connection's saves, and sends each one unchanged until its outcome is known. */
final class SaveChannel {
    private static final int CALLS = 16;

    private final Link link;
    private final Semaphore calls = new Semaphore(CALLS, true);

    /** When each unanswered save was first sent. */
    @GuardedBy("this")
    private final TreeMap<Long, Long> unanswered = new TreeMap<>();

    @GuardedBy("this")
    private long lastSequence;

    SaveChannel(Link link) {
        this.link = link;
        link.metrics().watchOldestUnansweredSave(this::oldestUnanswered);
    }

    Request newRequest(Target target) {
        return new Request(target);
    }

    private synchronized Duration oldestUnanswered() {
        return Duration.ofNanos(
                unanswered.isEmpty()
                        ? 0
                        : System.nanoTime() - unanswered.firstEntry().getValue());
    }

    private synchronized long begin() {
        unanswered.put(++lastSequence, System.nanoTime());
        return lastSequence;
    }

    private synchronized SaveId id(long sequence, boolean retry) {
        long age = (System.nanoTime() - requireNonNull(unanswered.get(sequence))) / 1_000_000;
        return SaveId.newBuilder()
                .setSequence(sequence)
                .setOldestUnanswered(unanswered.firstKey())
                .setAgeMillis(retry ? age + 1 : 0)
                .build();
    }

    private synchronized void end(long sequence, boolean answered) {
        long sent = requireNonNull(unanswered.remove(sequence));
        if (answered) link.metrics().saved(System.nanoTime() - sent);
    }

    /** One save. Anyone who needs its outcome may ask for it, which sends it if nobody else is doing so. */
    final class Request {
        private final Target target;
        private final CompletableFuture<BatchSaveRequest.Builder> content = new CompletableFuture<>();
        private final ReentrantLock sending = new ReentrantLock();
        private long sequence;
        private int attempts;
        private volatile @Nullable SaveResponse answer;
        private volatile @Nullable RefusedException refusal;

        private Request(Target target) {
            this.target = target;
        }

        /** Gives the request what it says. Until then, {@link #resolve} waits. */
        void fill(BatchSaveRequest.Builder request) {
            content.complete(request.setDimension(target.name()).setDataVersion(MinestomVersion.dataVersion()));
        }

        /** Whether the server has refused the request for good, so that its edits may go in another. */
        boolean isRefused() {
            return refusal != null;
        }

        SaveResponse resolve() {
            sending.lock();
            try {
                if (refusal != null) throw refusal;
                if (answer == null) answer = send();
                return answer;
            } finally {
                sending.unlock();
            }
        }

        private SaveResponse send() {
            BatchSaveRequest.Builder request = content.join();
            String subject = request.getChunksCount() == 1
                    ? target.describe(new ChunkPos(
                            request.getChunks(0).getX(), request.getChunks(0).getZ()))
                    : target.toString();
            try {
                SaveResponse response = link.call("save " + subject, () -> attempt(request));
                end(sequence, true);
                return response;
            } catch (RefusedException e) {
                // A refusal at the door says nothing of an earlier attempt that went unanswered.
                boolean atTheDoor = e.is(Status.Code.UNAUTHENTICATED)
                        || e.is(Status.Code.PERMISSION_DENIED)
                        || e.is(Status.Code.INTERNAL);
                if (!atTheDoor || (attempts == 1 && !e.is(Status.Code.INTERNAL))) {
                    end(sequence, false);
                    refusal = e;
                }
                throw e;
            }
        }

        private SaveResponse attempt(BatchSaveRequest.Builder request) {
            calls.acquireUninterruptibly();
            try {
                if (sequence == 0) sequence = begin();
                BatchSaveRequest built =
                        request.setId(id(sequence, attempts++ > 0)).build();
                if (built.getSerializedSize() > Limits.MESSAGE_BYTES) {
                    throw Status.OUT_OF_RANGE
                            .withDescription("the edits are over the limit of " + (Limits.MESSAGE_BYTES >> 20) + " MiB")
                            .asRuntimeException();
                }
                return link.chunks().batchSave(built);
            } finally {
                calls.release();
            }
        }
    }
}
