package dev.chunkyard.server;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HttpTest {
    @TempDir
    Path data;

    @Test
    void theServerIsLiveButNotReadyWhileItOpensTheStore() throws Exception {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        List<Integer> whileOpening = new ArrayList<>();
        Disk real = new LocalDisk();
        Disk probing = (Disk) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Disk.class}, (_, method, arguments) -> {
                    if (method.getName().equals("tryLock")) {
                        for (String path : List.of("/health/live", "/health/ready", "/metrics"))
                            whileOpening.add(TestServer.fetch("http://127.0.0.1:" + port + path)
                                    .statusCode());
                    }
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });

        try (ChunkyardServer server = ChunkyardServer.start(probing, TestServer.config(data, "http-port", port))) {
            assertThat(whileOpening).containsExactly(200, 503, 200);
            assertThat(TestServer.fetch(server.httpUrl() + "/health/ready").statusCode())
                    .isEqualTo(200);
        }
    }

    @Test
    void aFullDiskFailsNeitherProbeSinceLoadsGoOn() throws Exception {
        try (TestServer test = new TestServer(data, "disk-reserve", "1000TiB")) {
            assertThat(test.get("/metrics").body()).contains("chunkyard_writable 0.0");
            assertThat(test.get("/health/live").statusCode()).isEqualTo(200);
            assertThat(statusLine(test, "HEAD /health/ready", "localhost")).endsWith("200");
            assertThat(test.get("/health/ready").statusCode()).isEqualTo(200);
        }
    }

    @Test
    void metricsCoverTheProcessAndNameNoWorld() throws Exception {
        Terrain.write(data.resolve("worlds/hideout"), 1, Terrain::flat);
        try (TestServer test = new TestServer(data)) {
            assertThat(test.run("relight", "hideout").exit()).isZero();
            assertThat(test.get("/metrics").body())
                    .contains("chunkyard_region_lock_hold_seconds_bucket", "jvm_memory_used_bytes", "process_cpu_usage")
                    .doesNotContain("hideout", data.toString());
        }
    }

    @Test
    void theApiNeedsATokenAndTheProbesDoNot() throws Exception {
        Path tokens = Files.writeString(
                data.resolve("tokens.yaml"), "tokens: [{name: page, token: page-secret-0123456789, read: '*'}]");
        try (TestServer test = new TestServer(data, "tokens-file", tokens)) {
            assertThat(test.get("/health/ready").statusCode()).isEqualTo(200);
            assertThat(test.get("/metrics").statusCode()).isEqualTo(200);
            assertThat(test.get("/api/absent").statusCode()).isEqualTo(401);
            assertThat(test.get("/api/absent", "Authorization", "Bearer wrong").statusCode())
                    .isEqualTo(401);
            assertThat(test.get("/api/absent", "Authorization", "bearer page-secret-0123456789")
                            .statusCode())
                    .isEqualTo(404);
        }
    }

    @Test
    void withoutTokensTheApiAnswersOnlyUnderALoopbackName() throws IOException {
        try (TestServer test = new TestServer(data)) {
            for (String host : List.of("localhost:1", "127.0.0.1", "[::1]:1"))
                assertThat(statusLine(test, "GET /api/absent", host)).as(host).endsWith("404");
            assertThat(statusLine(test, "GET /api/absent", "site.invalid")).endsWith("403");
        }
    }

    @Test
    void aTakenPortIsNamedAndLeavesTheDataFolderFree() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            for (String key : List.of("port", "http-port")) {
                assertThatThrownBy(() -> new TestServer(data, key, taken.getLocalPort()))
                        .hasMessageStartingWith("cannot listen on 127.0.0.1:" + taken.getLocalPort())
                        .hasMessageEndingWith("--" + key);
            }
        }
        new TestServer(data).close();
    }

    private static String statusLine(TestServer test, String request, String host) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), test.server.httpPort())) {
            socket.getOutputStream().write((request + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n").getBytes(US_ASCII));
            return new String(socket.getInputStream().readNBytes("HTTP/1.1 200".length()), US_ASCII);
        }
    }
}
