package dev.chunkyard.example;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.Claim;
import dev.chunkyard.client.ConflictEvent;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.client.RemoteWorld;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Consumer;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.generator.Generator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The recipes of docs/client.md. A test holds that page to this text. */
final class Recipes {
    private static final Logger LOG = LoggerFactory.getLogger(Recipes.class);

    private Recipes() {}

    static LiveInstance survival(Chunkyard yard, Generator generator) {
        LiveInstance world = yard.world("survival").createInstance();
        world.setGenerator(generator);
        world.eventNode().addListener(ConflictEvent.class, event -> LOG.info("Refused: {}", event.conflicts()));
        return world;
    }

    static LiveInstance lobby(Chunkyard yard) {
        return yard.world("lobby").readOnly().createInstance();
    }

    static void arena(Chunkyard yard, Consumer<Instance> game) {
        InstanceContainer arena = yard.world("arena").createThrowawayInstance();
        game.accept(arena);
        MinecraftServer.getInstanceManager().unregisterInstance(arena);
    }

    static void island(Chunkyard yard, UUID owner, Consumer<Instance> visit) {
        RemoteWorld world = yard.createWorld("island-" + owner, "island-template");
        try (Claim claim = world.claim(Duration.ofSeconds(10))) {
            claim.onLost(() -> LOG.warn("Lost the island of {}", owner));
            LiveInstance island = world.createInstance();
            visit.accept(island);
            MinecraftServer.getInstanceManager().unregisterInstance(island);
        }
    }

    static InstanceContainer fromAnvilLoader(Chunkyard yard) {
        ChunkLoader loader = yard.world("survival").loader();
        return MinecraftServer.getInstanceManager().createInstanceContainer(loader);
    }
}
