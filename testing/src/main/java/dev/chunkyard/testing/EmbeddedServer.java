package dev.chunkyard.testing;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.world.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The real server, in this JVM. It listens on loopback, asks for no token, and has no status page. It needs no JUnit. */
public final class EmbeddedServer implements TestServer, AutoCloseable {
    private final Cleanup cleanup;
    private final String address;

    private EmbeddedServer(Path data, int port, Cleanup cleanup) {
        this.cleanup = cleanup;
        // Whoever starts an import here is waiting for it, so it does not rest.
        Settings settings = new ServerConfig(null, Map.of(), Map.of("duty-cycle", "1")).settings();
        try {
            ChunkyardServer server = ChunkyardServer.local(new LocalDisk(), data, port, settings);
            cleanup.add(server);
            address = server.address();
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    /** Starts on a free port, with no worlds. Closing it deletes all that it stored. */
    public static EmbeddedServer start() {
        Path data = temporaryFolder();
        Cleanup cleanup = new Cleanup();
        cleanup.add(() -> MoreFiles.deleteRecursively(data, RecursiveDeleteOption.ALLOW_INSECURE));
        try {
            return new EmbeddedServer(data, 0, cleanup);
        } catch (RuntimeException e) {
            cleanup.run();
            throw e;
        }
    }

    /**
     * Starts on a data folder, which is made if need be, and kept. {@code chunkyard serve} opens it too. Answered saves
     * survive even if the JVM ends without {@link #close}.
     *
     * @param port 0 for a free one, or 25590, where the {@code chunkyard} command looks by default
     */
    public static EmbeddedServer start(Path data, int port) {
        return new EmbeddedServer(data, port, new Cleanup());
    }

    @Override
    public String address() {
        return address;
    }

    @Override
    public Chunkyard connect() {
        Chunkyard yard = Chunkyard.connect(address);
        cleanup.add(yard::close);
        return yard;
    }

    @Override
    @CanIgnoreReturnValue
    public String run(String... arguments) {
        return Commands.run(address, null, arguments);
    }

    /** Closes the connections from {@link #connect}, which saves their live instances, and then stops. */
    @Override
    public void close() {
        cleanup.run();
    }

    private static Path temporaryFolder() {
        try {
            return Files.createTempDirectory("chunkyard");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
