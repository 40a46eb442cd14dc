package dev.chunkyard.client.internal.rpc;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.internal.minestom.MinestomVersion;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Limits;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveResponse;
import io.grpc.Status;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;

/** Numbers a connection's saves, and sends each one unchanged until its outcome is known. */
public final class SaveChannel {
    private static final int CALLS = 16;

    /** A refusal at the door says nothing of an earlier attempt that went unanswered. */
    private static final Set<Status.Code> AT_THE_DOOR =
            EnumSet.of(Status.Code.UNAUTHENTICATED, Status.Code.PERMISSION_DENIED, Status.Code.NOT_FOUND);

    private final Link link;
    private final Semaphore calls = new Semaphore(CALLS, true);

    /** When each unanswered save was first sent. */
    @GuardedBy("this")
    private final TreeMap<Long, Long> unanswered = new TreeMap<>();

    @GuardedBy("this")
    private long lastSequence;

    public SaveChannel(Link link) {
        this.link = link;
        link.metrics().watchOldestUnansweredSave(this::oldestUnanswered);
    }

    public Request newRequest(Target target, List<Write> writes) {
        return new Request(target, writes);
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
        if (unanswered.remove(sequence) instanceof Long sent && answered)
            link.metrics().saved(System.nanoTime() - sent);
    }

    /** One save. Not thread-safe. */
    public final class Request {
        private final BatchSaveRequest.Builder content = BatchSaveRequest.newBuilder();
        private final String subject;
        private long sequence;
        private int attempts;
        private boolean refused;

        private Request(Target target, List<Write> writes) {
            content.setDimension(target.wire()).setDataVersion(MinestomVersion.dataVersion());
            writes.forEach(write -> content.addChunks(write.wire()));
            subject = writes.size() == 1 && writes.getFirst().pos() instanceof ChunkPos pos
                    ? target.describe(pos)
                    : target.toString();
        }

        /** Whether the server has refused the request for good, so that its edits may go in another. */
        public boolean isRefused() {
            return refused;
        }

        /** After a failure, call it again unless the request {@link #isRefused}. */
        public List<Write.Answer> send() {
            try {
                SaveResponse response = link.call("save " + subject, this::attempt);
                end(sequence, true);
                return response.getChunksList().stream()
                        .map(saved -> Write.Answer.of(saved, response.getRollbacks()))
                        .toList();
            } catch (RefusedException e) {
                Status.Code code = Status.fromThrowable(e).getCode();
                refused = code != Status.Code.INTERNAL && (attempts == 1 || !AT_THE_DOOR.contains(code));
                if (refused) end(sequence, false);
                throw e;
            }
        }

        /** Lets the server forget a request that will not be sent again. */
        public void abandon() {
            end(sequence, false);
        }

        private SaveResponse attempt() {
            calls.acquireUninterruptibly();
            try {
                if (sequence == 0) sequence = begin();
                BatchSaveRequest built =
                        content.setId(id(sequence, attempts++ > 0)).build();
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
