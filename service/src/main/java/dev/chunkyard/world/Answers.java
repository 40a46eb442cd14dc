package dev.chunkyard.world;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.schedule.Futures;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes a save apply once: a retry gets the first answer. A connection says which answers it has had, and those are
 * dropped. What is dropped for age or room instead leaves a mark, so that its retry is refused and never applied again.
 */
final class Answers {
    /** Does a save. It must have called {@link #remember} by the time it returns. */
    interface Attempt {
        Answer run() throws IOException;
    }

    private static final int CONNECTIONS = 4096;
    private static final int ANSWERS_A_CONNECTION = 32_768;
    private static final long BYTES = 64L << 20;
    private static final long KEPT_MILLIS = Duration.ofHours(24).toMillis();

    private static final class Connection {
        final TreeMap<Long, Answer> answers = new TreeMap<>();
        long floor;
        long lastSeenMillis;
    }

    private record Request(UUID connection, long sequence) {}

    private final InstantSource clock;
    private final Map<Request, CompletableFuture<Answer>> underWay = new ConcurrentHashMap<>();

    /** Least recently answered first. */
    @GuardedBy("this")
    private final LinkedHashMap<UUID, Connection> connections = new LinkedHashMap<>();

    /** A connection that was last answered at or before this time may have been forgotten. */
    @GuardedBy("this")
    private long forgottenMillis;

    @GuardedBy("this")
    private long bytes;

    Answers(InstantSource clock) {
        this.clock = clock;
    }

    Answer once(Batch.Id id, Attempt attempt) throws IOException {
        Request request = new Request(id.connection(), id.sequence());
        CompletableFuture<Answer> mine = new CompletableFuture<>();
        CompletableFuture<Answer> earlier = underWay.putIfAbsent(request, mine);
        if (earlier != null) return Futures.await(earlier);
        try {
            Answer answer = recall(id) instanceof Answer known ? known : attempt.run();
            mine.complete(answer);
            return answer;
        } catch (Throwable e) {
            mine.completeExceptionally(e);
            throw e;
        } finally {
            underWay.remove(request);
        }
    }

    /** Takes in answers that are durable. */
    synchronized void remember(JournalRecord.Answered answered) {
        Connection connection =
                Objects.requireNonNullElseGet(connections.remove(answered.connection()), Connection::new);
        connections.put(answered.connection(), connection);
        connection.lastSeenMillis = Math.max(connection.lastSeenMillis, answered.atMillis());
        connection.floor = Math.max(connection.floor, answered.floor());
        answered.answers().forEach((sequence, answer) -> {
            if (connection.answers.putIfAbsent(sequence, answer) == null) bytes += answer.bytes();
        });
        while (!connection.answers.isEmpty()
                && (connection.answers.firstKey() < connection.floor
                        || connection.answers.size() > ANSWERS_A_CONNECTION)) {
            dropOldest(connection);
        }
        while (connections.size() > CONNECTIONS || (bytes > BYTES && connections.size() > 1)) forgetEldest();
        while (bytes > BYTES && connection.answers.size() > 1) dropOldest(connection);
    }

    synchronized void restore(JournalRecord.Forgotten forgotten) {
        forgottenMillis = Math.max(forgottenMillis, forgotten.untilMillis());
    }

    /** All that must outlive the records that it came in. */
    synchronized List<JournalRecord> records() {
        long expired = clock.millis() - KEPT_MILLIS;
        while (!connections.isEmpty() && connections.firstEntry().getValue().lastSeenMillis < expired) forgetEldest();
        List<JournalRecord> records = new ArrayList<>(List.of(new JournalRecord.Forgotten(forgottenMillis)));
        connections.forEach((id, connection) -> records.add(new JournalRecord.Answered(
                id, connection.lastSeenMillis, connection.floor, new TreeMap<>(connection.answers))));
        return records;
    }

    private synchronized @Nullable Answer recall(Batch.Id id) {
        Connection connection = connections.get(id.connection());
        Answer answer = connection == null ? null : connection.answers.get(id.sequence());
        if (answer != null) return answer;
        boolean dropped = connection != null && id.sequence() < connection.floor;
        if (dropped || (id.ageMillis() > 0 && clock.millis() - id.ageMillis() <= forgottenMillis)) {
            throw new Refusal(
                    Refusal.Kind.OUTCOME_UNKNOWN,
                    "save " + id.sequence()
                            + " was first sent too long ago for the server to know its outcome; load the chunks to see");
        }
        return null;
    }

    @GuardedBy("this")
    private void dropOldest(Connection connection) {
        var oldest = connection.answers.pollFirstEntry();
        bytes -= oldest.getValue().bytes();
        connection.floor = Math.max(connection.floor, oldest.getKey() + 1);
    }

    @GuardedBy("this")
    private void forgetEldest() {
        Connection eldest = connections.pollFirstEntry().getValue();
        forgottenMillis = Math.max(forgottenMillis, eldest.lastSeenMillis);
        while (!eldest.answers.isEmpty()) dropOldest(eldest);
    }
}
