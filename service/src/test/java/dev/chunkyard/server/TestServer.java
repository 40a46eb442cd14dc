package dev.chunkyard.server;

import dev.chunkyard.cli.Main;
import dev.chunkyard.disk.LocalDisk;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** The whole server in this process, on free ports, with short ways to call it. */
public final class TestServer implements Closeable {
    /** What a command did. */
    public record Run(int exit, String out, String err) {
        public static Run of(Object... args) {
            StringWriter out = new StringWriter();
            StringWriter err = new StringWriter();
            int exit = Main.run(
                    new PrintWriter(out),
                    new PrintWriter(err),
                    Stream.of(args).map(String::valueOf).toArray(String[]::new));
            return new Run(exit, out.toString().strip(), err.toString().strip());
        }
    }

    public final ChunkyardServer server;

    private final ManagedChannel channel;

    /** {@code settings} alternates keys and values. */
    public TestServer(Path data, Object... settings) throws IOException {
        server = ChunkyardServer.start(new LocalDisk(), config(data, settings));
        channel = Grpc.newChannelBuilder(server.address(), InsecureChannelCredentials.create())
                .build();
    }

    static ServerConfig config(Path data, Object... settings) {
        Map<String, String> flags =
                new HashMap<>(Map.of("data", data.toString(), "port", "0", "http-port", "0", "disk-reserve", "0"));
        for (int i = 0; i < settings.length; i += 2) flags.put(settings[i].toString(), settings[i + 1].toString());
        return new ServerConfig(null, Map.of(), flags);
    }

    /** A new shard's way in, with a token unless that is null. */
    public Channel shard(String token) {
        Metadata headers = new Metadata();
        headers.put(header("chunkyard-connection"), UUID.randomUUID().toString());
        if (token != null) headers.put(header("authorization"), "Bearer " + token);
        return ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers));
    }

    /** Runs a command against this server. */
    public Run run(Object... args) {
        return Run.of(Stream.concat(Stream.of(args), Stream.of("--server", server.address()))
                .toArray());
    }

    public HttpResponse<String> get(String path, String... headers) throws IOException, InterruptedException {
        return fetch(server.httpUrl() + path, headers);
    }

    public static HttpResponse<String> fetch(String url, String... headers) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url));
        if (headers.length > 0) request.headers(headers);
        try (HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
            return client.send(request.build(), HttpResponse.BodyHandlers.ofString());
        }
    }

    @Override
    public void close() throws IOException {
        channel.shutdownNow();
        server.close();
    }

    private static Metadata.Key<String> header(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }
}
