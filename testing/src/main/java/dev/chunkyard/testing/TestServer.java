package dev.chunkyard.testing;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.Chunkyard;
import java.nio.file.Path;

/** A running server on which the caller may do anything. */
public interface TestServer {
    /** Where it listens, as {@code host:port}. */
    String address();

    /** A new connection, as of one more shard. It is closed before the server stops. */
    Chunkyard connect();

    /**
     * Runs the {@code chunkyard} command against this server, as in {@code run("snapshot", "create", "arena", "before")}.
     *
     * @return what it printed
     * @throws IllegalStateException with the command's message, if it fails
     */
    @CanIgnoreReturnValue
    String run(String... arguments);

    /**
     * Makes a world from a Polar map, an Anvil folder or a zip, which is only read.
     *
     * @throws IllegalStateException if the source is no world, or the name is taken
     */
    default void importWorld(String name, Path source) {
        run("import", source.toAbsolutePath().toString(), "--name=" + name);
    }
}
