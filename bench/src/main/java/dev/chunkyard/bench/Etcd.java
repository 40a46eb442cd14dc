package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.testkit.ClusterProcesses;
import dev.chunkyard.testkit.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Three members of etcd on loopback with its default timeouts, written to through its JSON gateway. */
final class Etcd implements Restartable, AutoCloseable {
    private static final int NODES = ClusterProcesses.COPIES;

    /** A member holds a write that it has passed to a dead leader for seconds, so a quick client asks again. */
    private static final Duration ATTEMPT = Duration.ofMillis(200);

    private final List<String> clients = urls(), peers = urls();
    private final Map<Integer, Process> running = new HashMap<>();
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Path folder;
    private int asked;

    Etcd(Path folder) throws IOException {
        this.folder = folder;
        for (int node = 0; node < NODES; node++) start(node);
    }

    static boolean isInstalled() {
        try {
            return new ProcessBuilder("etcd", "--version")
                            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                            .start()
                            .onExit()
                            .join()
                            .exitValue()
                    == 0;
        } catch (IOException _) {
            return false;
        }
    }

    void put() {
        long start = System.nanoTime();
        while (call(asked, "/v3/kv/put", "{\"key\":\"aw==\",\"value\":\"dg==\"}")
                .isEmpty()) {
            if (System.nanoTime() - start > 60_000_000_000L)
                throw new IllegalStateException("etcd took no write for a minute");
            asked = (asked + 1) % NODES;
            LockSupport.parkNanos(10_000_000);
        }
    }

    @Override
    public void start(int node) throws IOException {
        running.put(
                node,
                new ProcessBuilder(
                                "etcd",
                                "--name=n" + node,
                                "--data-dir=" + folder.resolve("n" + node),
                                "--listen-client-urls=" + clients.get(node),
                                "--advertise-client-urls=" + clients.get(node),
                                "--listen-peer-urls=" + peers.get(node),
                                "--initial-advertise-peer-urls=" + peers.get(node),
                                "--initial-cluster="
                                        + IntStream.range(0, NODES)
                                                .mapToObj(i -> "n" + i + "=" + peers.get(i))
                                                .collect(Collectors.joining(",")))
                        .redirectErrorStream(true)
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start());
    }

    @Override
    public void end(int node, boolean planned) {
        Process process = requireNonNull(running.remove(node));
        if (planned) process.destroy();
        else process.destroyForcibly();
        process.onExit().join();
    }

    @Override
    public int awaitWhole() throws IOException {
        Pattern leads = Pattern.compile("\"member_id\":\"(\\d+)\".*\"leader\":\"\\1\"");
        for (int tries = 0; tries < 600; tries++, LockSupport.parkNanos(100_000_000)) {
            List<String> states = IntStream.range(0, NODES)
                    .mapToObj(node -> call(node, "/v3/maintenance/status", "{}"))
                    .toList();
            if (!states.stream().allMatch(state -> state.contains("\"leader\""))) continue;
            for (int node = 0; node < NODES; node++) {
                if (leads.matcher(states.get(node)).find()) return node;
            }
        }
        throw new IOException("etcd elected no leader");
    }

    /** Empty if it fails. */
    private String call(int node, String path, String json) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(clients.get(node) + path))
                .timeout(ATTEMPT)
                .POST(HttpRequest.BodyPublishers.ofString(json))
                .build();
        return http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .handle((answer, failure) -> failure == null && answer.statusCode() == 200 ? answer.body() : "")
                .join();
    }

    private static List<String> urls() {
        return IntStream.range(0, NODES)
                .mapToObj(_ -> "http://127.0.0.1:" + Ports.free())
                .toList();
    }

    @Override
    public void close() {
        List.copyOf(running.keySet()).forEach(node -> end(node, false));
        http.shutdownNow();
    }
}
