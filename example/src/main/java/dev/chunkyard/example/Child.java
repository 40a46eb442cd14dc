package dev.chunkyard.example;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A process whose standard output is read as lines. Its standard error is ours. */
final class Child implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final String name;
    private final Process process;
    private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();

    /** Runs a class of this class path. */
    Child(String mainClass, Map<String, String> environment, String... arguments) throws IOException {
        this(mainClass, java(List.of("-cp", System.getProperty("java.class.path"), mainClass), arguments), environment);
    }

    Child(String name, ProcessBuilder builder, Map<String, String> environment) throws IOException {
        this.name = name;
        builder.redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment()
                .keySet()
                .removeIf(variable -> variable.startsWith("CHUNKYARD_") || variable.startsWith("SHARD_"));
        builder.environment().putAll(environment);
        process = builder.start();
        Thread.ofPlatform().daemon().start(() -> {
            try (Stream<String> output =
                    process.inputReader(StandardCharsets.UTF_8).lines()) {
                output.forEach(line -> lines.add(Optional.of(line)));
            } catch (UncheckedIOException _) {
                // Ending the process closes its output.
            }
            lines.add(Optional.empty());
        });
    }

    /** This Java, set for a quick start. The options end with what to run. */
    static ProcessBuilder java(List<String> options, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC"));
        command.addAll(options);
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }

    /** The {@code chunkyard} command. */
    static Child chunkyard(String... arguments) throws IOException {
        return new Child("dev.chunkyard.cli.Main", Map.of(), arguments);
    }

    /** Skips lines until one matches. */
    @CanIgnoreReturnValue
    Matcher expect(String regex) throws IOException, InterruptedException {
        return expect(regex, PATIENCE);
    }

    Matcher expect(String regex, Duration patience) throws IOException, InterruptedException {
        Pattern pattern = Pattern.compile(regex);
        while (true) {
            Optional<String> line = lines.poll(patience.toSeconds(), TimeUnit.SECONDS);
            if (line == null || line.isEmpty())
                throw new IOException(name + (line == null ? " fell silent" : " ended") + " before it said: " + regex);
            Matcher match = pattern.matcher(line.get());
            if (match.matches()) return match;
        }
    }

    /** Types a command at a {@link ShardConsole}, and returns its answer. */
    @CanIgnoreReturnValue
    String ask(String command) throws IOException, InterruptedException {
        process.getOutputStream().write((command + "\n").getBytes(StandardCharsets.UTF_8));
        process.getOutputStream().flush();
        return expect("(ok|error) .*").group();
    }

    int waitFor() throws InterruptedException {
        return process.waitFor();
    }

    /** Sends SIGKILL. */
    void kill() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    /** Sends SIGTERM, and waits for the end. */
    @Override
    public void close() {
        process.toHandle().destroy();
        process.onExit()
                .completeOnTimeout(process, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
        kill();
    }
}
