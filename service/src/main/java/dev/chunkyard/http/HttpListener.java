package dev.chunkyard.http;

import io.helidon.common.tls.Tls;
import io.helidon.http.HeaderNames;
import io.helidon.http.Status;
import io.helidon.webserver.WebServer;
import io.helidon.webserver.WebServerConfig;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.http.ServerResponse;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The HTTP listener. Health and metrics are open to anyone, so they name no world. */
public final class HttpListener implements AutoCloseable {
    private final WebServer server;

    /**
     * Starts listening, which it does before the worlds are open so that a long replay is not taken for a hang.
     *
     * @param routes adds the other paths; whatever names a world goes under {@code /api/}, behind the guard
     */
    public HttpListener(
            InetSocketAddress address,
            @Nullable SSLContext tls,
            PrometheusMeterRegistry registry,
            BooleanSupplier ready,
            HttpGuard guard,
            Consumer<HttpRouting.Builder> routes)
            throws IOException {
        HttpRouting.Builder routing = HttpRouting.builder()
                .head("/health/live", (_, response) -> response.send())
                .head(
                        "/health/ready",
                        (_, response) ->
                                response.status(status(ready.getAsBoolean())).send())
                .get("/health/live", (_, response) -> health(response, true))
                .get("/health/ready", (_, response) -> health(response, ready.getAsBoolean()))
                .get(
                        "/metrics",
                        (_, response) -> response.header(
                                        HeaderNames.CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")
                                .send(registry.scrape()))
                .any("/api/*", guard);
        routes.accept(routing);
        WebServerConfig.Builder builder = WebServer.builder()
                .address(address.getAddress())
                .port(address.getPort())
                .shutdownHook(false)
                .shutdownGracePeriod(Duration.ofMillis(100))
                .maxPayloadSize(64 << 10)
                .maxTcpConnections(512)
                .idleConnectionTimeout(Duration.ofMinutes(2))
                .routing(routing);
        if (tls != null) builder.tls(Tls.builder().sslContext(tls).build());
        // Helidon answers a port that is taken with a stack trace in the log, and no cause for its caller.
        new ServerSocket(address.getPort(), 1, address.getAddress()).close();
        server = builder.build().start();
        if (!server.isRunning()) throw new BindException("the listener did not start");
    }

    public int port() {
        return server.port();
    }

    @Override
    public void close() {
        server.stop();
    }

    private static Status status(boolean up) {
        return up ? Status.OK_200 : Status.SERVICE_UNAVAILABLE_503;
    }

    private static void health(ServerResponse response, boolean up) {
        response.status(status(up))
                .header(HeaderNames.CONTENT_TYPE, "application/json")
                .send("{\"status\":\"" + (up ? "UP" : "DOWN") + "\"}\n");
    }
}
