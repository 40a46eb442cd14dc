package dev.chunkyard.state;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.command.ConnectionAnswers;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.LoggedAnswer;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.world.Refusal;
import java.util.LinkedHashMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The answers that saves got, so that a retry gets the first one. A connection says which answers it has had, and those
 * are dropped. What is dropped for age or room instead leaves a mark, so that its retry is refused and never applied again.
 */
public final class AnswerTable {
    private static final int CONNECTIONS = 4096;
    private static final int ANSWERS_A_CONNECTION = 32_768;
    private static final long BYTES = 64L << 20;

    private static final class Connection {
        final TreeMap<Long, LoggedAnswer> answers = new TreeMap<>();
        long floor;
        long lastSeenMillis;
    }

    /** Least recently answered first. Every node must drop the same ones, so no cache's policy will do. */
    @GuardedBy("this")
    private final LinkedHashMap<UUID, Connection> connections = new LinkedHashMap<>();

    /** A connection that was last answered at or before this time may have been forgotten. */
    @GuardedBy("this")
    private long forgottenMillis;

    @GuardedBy("this")
    private long bytes;

    /**
     * The answer that a save had, or null if it is new.
     *
     * @param firstSentMillis {@link Long#MAX_VALUE} unless it is a retry
     */
    public synchronized @Nullable LoggedAnswer find(UUID id, long sequence, long firstSentMillis) {
        Connection connection = connections.get(id);
        if (connection != null && connection.answers.get(sequence) instanceof LoggedAnswer answer) return answer;
        if ((connection != null && sequence < connection.floor) || firstSentMillis <= forgottenMillis) {
            throw new Refusal(
                    Refusal.Kind.OUTCOME_UNKNOWN,
                    "save " + sequence
                            + " was first sent too long ago for the server to know its outcome; load the chunks to see");
        }
        return null;
    }

    /** Whether {@link #forget} would drop anything. */
    public synchronized boolean hasAnswersUntil(long millis) {
        return !connections.isEmpty() && connections.firstEntry().getValue().lastSeenMillis <= millis;
    }

    synchronized void remember(ConnectionAnswers answered) {
        UUID id = Fields.id(answered.getConnection());
        Connection connection = Objects.requireNonNullElseGet(connections.remove(id), Connection::new);
        connections.put(id, connection);
        connection.lastSeenMillis = Math.max(connection.lastSeenMillis, answered.getAtMillis());
        connection.floor = Math.max(connection.floor, answered.getFloor());
        for (LoggedAnswer answer : answered.getAnswersList()) {
            if (connection.answers.putIfAbsent(answer.getSequence(), answer) == null) bytes += heapBytes(answer);
        }
        while (!connection.answers.isEmpty()
                && (connection.answers.firstKey() < connection.floor
                        || connection.answers.size() > ANSWERS_A_CONNECTION)) {
            dropOldest(connection);
        }
        while (connections.size() > CONNECTIONS || (bytes > BYTES && connections.size() > 1)) forgetEldest();
        while (bytes > BYTES && connection.answers.size() > 1) dropOldest(connection);
    }

    synchronized void forget(long untilMillis) {
        while (hasAnswersUntil(untilMillis)) forgetEldest();
    }

    synchronized void writeTo(StateImage.Builder image) {
        image.setAnswersForgottenUntilMillis(forgottenMillis);
        connections.forEach((id, connection) -> image.addAnswers(ConnectionAnswers.newBuilder()
                .setConnection(Fields.of(id))
                .setAtMillis(connection.lastSeenMillis)
                .setFloor(connection.floor)
                .addAllAnswers(connection.answers.values())));
    }

    synchronized void restore(StateImage image) {
        forgottenMillis = image.getAnswersForgottenUntilMillis();
        image.getAnswersList().forEach(this::remember);
    }

    @GuardedBy("this")
    private void dropOldest(Connection connection) {
        var oldest = connection.answers.pollFirstEntry();
        bytes -= heapBytes(oldest.getValue());
        connection.floor = Math.max(connection.floor, oldest.getKey() + 1);
    }

    @GuardedBy("this")
    private void forgetEldest() {
        Connection eldest = connections.pollFirstEntry().getValue();
        forgottenMillis = Math.max(forgottenMillis, eldest.lastSeenMillis);
        while (!eldest.answers.isEmpty()) dropOldest(eldest);
    }

    private static long heapBytes(LoggedAnswer answer) {
        return answer.getSerializedSize() + 64L * (answer.getChunksCount() + 1);
    }
}
