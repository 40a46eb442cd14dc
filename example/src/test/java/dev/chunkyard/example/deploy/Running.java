package dev.chunkyard.example.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.core.TerminalFailureException;

/** A workload that a {@link Driver} has started. */
abstract class Running {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    record Result(int exit, String output) {}

    final Workload workload;
    private int typed;

    Running(Workload workload) {
        this.workload = workload;
    }

    /** Where the test reaches one of its ports, as host:port. */
    abstract String address(int port);

    /** Its standard output and error so far. */
    abstract String log() throws IOException;

    abstract OutputStream input() throws IOException;

    /** Runs another command with its files and environment. */
    abstract Result exec(List<String> command) throws IOException, InterruptedException;

    /** Sends SIGTERM, and returns the exit code. */
    @CanIgnoreReturnValue
    abstract int stop();

    abstract void kill();

    abstract boolean isAlive();

    abstract int awaitExit();

    boolean isHealthy() throws IOException, InterruptedException {
        return exec(workload.image().healthCheck()).exit() == 0;
    }

    /** Throws unless the answer is a success. */
    @CanIgnoreReturnValue
    String get(int port, String path) throws IOException {
        try (InputStream body =
                URI.create("http://" + address(port) + path).toURL().openStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }

    @CanIgnoreReturnValue
    String succeed(String command) throws IOException, InterruptedException {
        Result result = exec(List.of(command.split(" ", -1)));
        assertThat(result.exit()).as(result.output()).isZero();
        return result.output();
    }

    /** Types a line at a shard's console, and does not wait. */
    void type(String line) throws IOException {
        input().write((line + "\n").getBytes(UTF_8));
        input().flush();
        typed++;
    }

    /** Waits until every typed line is answered, and returns the last answer. None may be an error. */
    @CanIgnoreReturnValue
    String answer() throws IOException {
        await("answer its console", () -> answers().size() == typed);
        List<String> answers = answers();
        assertThat(answers).noneMatch(line -> line.startsWith("error"));
        return answers.getLast();
    }

    @CanIgnoreReturnValue
    String ask(String... lines) throws IOException {
        for (String line : lines) type(line);
        return answer();
    }

    /** Waits until a shard's answer to {@code get} has this text. */
    void sees(String position, String text) throws IOException {
        await("see " + text + " at " + position, () -> ask("get " + position).contains(text));
    }

    void await(String what, Callable<Boolean> condition) throws IOException {
        try {
            Awaitility.await()
                    .dontCatchUncaughtExceptions()
                    .pollInSameThread()
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(50))
                    .atMost(PATIENCE)
                    .failFast(() -> !isAlive())
                    .ignoreExceptionsInstanceOf(IOException.class)
                    .until(condition);
        } catch (ConditionTimeoutException | TerminalFailureException e) {
            throw new AssertionError(workload.name() + " did not " + what + ". Its log:\n" + log(), e);
        }
    }

    private List<String> answers() throws IOException {
        String log = log();
        return log.substring(0, log.lastIndexOf('\n') + 1)
                .lines()
                .filter(line -> line.startsWith("ok ") || line.startsWith("error "))
                .toList();
    }
}
