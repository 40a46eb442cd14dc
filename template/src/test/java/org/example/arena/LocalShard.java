package org.example.arena;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.testing.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Path;

/** The shard with a server inside it. It lies among the tests, so that the server stays out of the shard's jar. */
public final class LocalShard {
    private LocalShard() {}

    public static void main(String[] args) throws IOException {
        EmbeddedServer server = EmbeddedServer.start(Path.of("build/chunkyard"), 0);
        server.run("import", "maps/arena.polar", "--name", Arena.MAP, "--replace");
        Shard.start(Chunkyard.builder(server.address()));
    }
}
