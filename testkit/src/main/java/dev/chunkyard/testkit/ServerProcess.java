package dev.chunkyard.testkit;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code chunkyard serve} as a process of its own on loopback. The service must be on this JVM's class path. */
public final class ServerProcess implements AutoCloseable {
    private static final Pattern READY = Pattern.compile("Chunkyard is ready: grpc=\\S+:(\\d+) ");
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Process process;
    private final Path log;
    private final int port;

    /** Returns once the server takes calls. Port 0 picks a free one. Its output goes to {@code log}. */
    public ServerProcess(Path data, int port, Path log, List<String> jvmOptions, String... flags) throws IOException {
        this.log = log;
        process = command(data, port, 0, jvmOptions, List.of(flags))
                .redirectOutput(log.toFile())
                .start();
        this.port = awaitPort();
    }

    static ProcessBuilder command(Path data, int port, int httpPort, List<String> jvmOptions, List<String> flags) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(jvmOptions);
        command.addAll(List.of(
                "dev.chunkyard.cli.Main",
                "serve",
                "--data",
                data.toString(),
                "--port",
                String.valueOf(port),
                "--http-port",
                String.valueOf(httpPort)));
        command.addAll(flags);
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().keySet().removeIf(name -> name.startsWith("CHUNKYARD_"));
        return builder;
    }

    public int port() {
        return port;
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public String log() throws IOException {
        return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    }

    /** Sends SIGTERM, and returns the exit code. */
    public int stop() {
        process.destroy();
        return process.onExit()
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    /** Sends SIGKILL. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private int awaitPort() throws IOException {
        for (long start = System.nanoTime(); process.isAlive() && System.nanoTime() - start < PATIENCE.toNanos(); ) {
            Matcher ready = READY.matcher(log());
            if (ready.find()) return Integer.parseInt(ready.group(1));
            LockSupport.parkNanos(20_000_000);
        }
        close();
        throw new IOException("the server did not start: " + log());
    }
}
