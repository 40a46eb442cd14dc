package dev.chunkyard.bench;

import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;

/** {@code chunkyard serve} in a process of its own, through the launcher. */
final class Server implements AutoCloseable {
    private final Child process;
    private final String address;
    private final URI metrics;
    private final ManagedChannel channel;

    Server(Path data, String... javaOptions) throws IOException {
        this(data, List.of(), javaOptions);
    }

    Server(Path data, List<String> flags, String... javaOptions) throws IOException {
        this(Launcher.OURS, data, flags, javaOptions);
    }

    Server(Launcher launcher, Path data, List<String> flags, String... javaOptions) throws IOException {
        List<String> arguments = new ArrayList<>(
                List.of("serve", "--data", data.toString(), "--port", "0", "--http-port", "0", "--log-level", "warn"));
        arguments.addAll(flags);
        process = new Child("The server", launcher.command(List.of(javaOptions), arguments));
        Matcher ready = process.expect("Chunkyard is ready: grpc=(\\S+) http=(\\S+)");
        address = ready.group(1);
        metrics = URI.create(ready.group(2) + "/metrics");
        channel = Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
                .directExecutor()
                .disableRetry()
                .build();
    }

    /** A server whose world {@code world} is a copy of the landscape. */
    static Server serving(Landscape landscape, Path scratch) throws IOException {
        landscape.copyTo(scratch.resolve("data/worlds/world"));
        return new Server(scratch.resolve("data"));
    }

    String address() {
        return address;
    }

    Channel channel() {
        return channel;
    }

    ProcessHandle handle() {
        return process.handle();
    }

    /** Returns once the world's saves are lit and in its region files. */
    void flush(String world) {
        var _ = WorldServiceGrpc.newBlockingStub(channel)
                .flush(WorldName.newBuilder().setName(world).build());
    }

    /** Has the server read every chunk of a world. */
    void readAll(String world) {
        ChunkServiceGrpc.newBlockingStub(channel)
                .loadAll(DimensionName.newBuilder()
                        .setWorld(WorldName.newBuilder().setName(world))
                        .build())
                .forEachRemaining(_ -> {});
    }

    Metrics metrics() throws IOException {
        try (InputStream in = metrics.toURL().openStream()) {
            return Metrics.parse(new String(in.readAllBytes(), StandardCharsets.UTF_8));
        }
    }

    /** What the process holds after a full collection. */
    Footprint footprint() throws IOException, InterruptedException {
        Process collect = new ProcessBuilder(Child.tool("jcmd"), String.valueOf(handle().pid()), "GC.run")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        if (collect.waitFor() != 0) throw new IOException("jcmd could not make the server collect its garbage");
        Metrics now = metrics();
        return new Footprint(
                now.sum("jvm_memory_used_bytes{area=\"heap\""),
                Footprint.residentBytes(handle()),
                now.sum("jvm_threads_live_threads"),
                now.sum("process_files_open_files"));
    }

    @Override
    public void close() {
        channel.shutdownNow();
        process.close();
    }
}
