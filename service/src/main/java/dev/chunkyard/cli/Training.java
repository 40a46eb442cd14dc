package dev.chunkyard.cli;

import dev.chunkyard.backup.store.ObjectStore;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.server.Logs;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PipedReader;
import java.io.PipedWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;

/**
 * The run from which the JVM learns what to keep in the launcher's ahead-of-time cache: a server on loopback, and the
 * usual commands. It works in the current folder, which must be empty, and needs an environment without settings.
 */
public final class Training {
    private static final Pattern READY = Pattern.compile("Chunkyard is ready: grpc=(\\S+) http=(\\S+)");
    private static final Duration PATIENCE = Duration.ofMinutes(20);

    private Training() {}

    public static void main(String[] args) {
        WarmUp.parser();
        Logs.quiet();
        WarmUp.calls();
        // Nobody watches this process, so it must end by itself.
        CompletableFuture.delayedExecutor(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .execute(() -> fail("it took too long"));
        try {
            train();
        } catch (IOException | RuntimeException e) {
            fail(e.toString());
        }
        System.exit(Exit.OK.code());
    }

    private static void train() throws IOException {
        Files.createDirectory(Path.of("backup"));
        Files.write(Path.of("key"), Base64.getEncoder().encode(new byte[32]));
        Matcher ready = serve("--port=0 --http-port=0 --disk-reserve=0 --duty-cycle=1 --log-level=error"
                + " --backup-to=backup --backup-key-file=key");
        String server = " --server=" + ready.group(1);
        run("create first" + server);
        fill("first", ready.group(1));
        run("export first exported" + server);
        run("import exported --name=imported" + server);
        run("snapshot create first early" + server);
        run("create second --template=first" + server);
        run("list" + server);
        run("list --json" + server);
        run("bench --shards=2 --chunks=512 --seconds=1" + server);
        run("--help");
        run("restore --data=restored --from=backup --backup-key-file=key");
        meetS3(ready.group(2));
    }

    private static Matcher serve(String flags) throws IOException {
        PipedReader output = new PipedReader();
        PrintWriter out = new PrintWriter(new PipedWriter(output), true);
        Thread.ofPlatform().daemon().start(() -> fail("serve ended with " + exitOf(out, "serve " + flags)));
        Matcher ready = READY.matcher(String.valueOf(new BufferedReader(output).readLine()));
        if (!ready.matches()) throw new IOException("the server did not start");
        return ready;
    }

    private static void fill(String world, String server) {
        Connection connection = CommandLine.populateCommand(new Connection(), "--server=" + server);
        try (BenchShard shard = new BenchShard(connection.open("training"), Connection.world(world), 0, 1, 64)) {
            var _ = shard.saveNew();
        } finally {
            connection.close();
        }
    }

    /** The status page's port refuses each request, which by then has been through most of the SDK. */
    private static void meetS3(String statusPage) throws IOException {
        System.setProperty("aws.disableEc2Metadata", "true");
        System.setProperty("aws.region", "us-east-1");
        System.setProperty("aws.accessKeyId", "none");
        System.setProperty("aws.secretAccessKey", "none");
        try (ObjectStore store =
                new Target("s3://none", statusPage, null).open().store()) {
            for (DiskAction call : List.<DiskAction>of(
                    store::folders,
                    () -> store.list("log"),
                    () -> store.get("head"),
                    () -> store.put("head", new byte[1]),
                    () -> store.delete(List.of("head")))) {
                try {
                    call.run();
                } catch (IOException e) {
                    System.err.println(e.getMessage());
                }
            }
        }
    }

    private static void run(String command) throws IOException {
        if (exitOf(new PrintWriter(Writer.nullWriter()), command) != Exit.OK.code())
            throw new IOException("`" + command + "` failed");
    }

    private static int exitOf(PrintWriter out, String command) {
        return Main.run(out, new PrintWriter(System.err, true, StandardCharsets.UTF_8), command.split(" ", -1));
    }

    /** Halts, since the server's shutdown hook would report success. */
    private static void fail(String reason) {
        System.err.println("The training failed: " + reason);
        Runtime.getRuntime().halt(Exit.FAILED.code());
    }
}
