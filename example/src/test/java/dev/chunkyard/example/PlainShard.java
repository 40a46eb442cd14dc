package dev.chunkyard.example;

import dev.chunkyard.client.Chunkyard;
import java.io.IOException;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.InstanceContainer;

/** A shard process with the plain loader, driven from its console. */
public final class PlainShard {
    private PlainShard() {}

    public static void main(String[] args) throws IOException {
        MinecraftServer.init();
        MinecraftServer.getExceptionManager().setExceptionHandler(_ -> {});
        InstanceContainer world = MinecraftServer.getInstanceManager()
                .createInstanceContainer(
                        Chunkyard.connect(args[0]).world(args[1]).loader());
        new ShardConsole(world).run();
    }
}
