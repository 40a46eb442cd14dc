package dev.chunkyard.example;

import dev.chunkyard.client.Chunkyard;
import java.io.IOException;
import java.nio.file.Path;
import net.minestom.server.MinecraftServer;

/** What the fat jars run: a live instance with a console. Takes an address, a world and, for TLS, an authority. */
public final class PackedShard {
    private PackedShard() {}

    public static void main(String[] args) throws IOException {
        MinecraftServer server = MinecraftServer.init();
        Chunkyard.Builder yard = Chunkyard.builder(args[0]);
        if (args.length > 2) yard.tls(Path.of(args[2]));
        ShardConsole console = new ShardConsole(yard.connect().world(args[1]).createInstance());
        server.start("127.0.0.1", 0);
        console.run();
    }
}
