package dev.chunkyard.example;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.Claim;
import dev.chunkyard.client.ConflictEvent;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.client.MapVersion;
import dev.chunkyard.client.RemoteWorld;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.generator.Generator;
import net.minestom.server.tag.Tag;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The recipes of docs/client.md and docs/maps.md. A test holds those pages to this text. */
final class Recipes {
    static final Tag<Integer> STOCK = Tag.Integer("stock").defaultValue(0);
    static final Tag<Integer> COINS = Tag.Integer("coins").defaultValue(0);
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

    static void arena(Chunkyard yard, BiConsumer<Instance, byte[]> game) {
        MapVersion map = yard.world("castle").latest();
        byte[] spawns = map.file("map_data.json").orElseThrow();
        InstanceContainer arena = map.withEntities().createThrowawayInstance();
        game.accept(arena, spawns);
        MinecraftServer.getInstanceManager().unregisterInstance(arena);
    }

    static CompletableFuture<Void> shop(LiveInstance instance, Point shop, Point till, Runnable handOver) {
        CompletableFuture<Void> sale = instance.atomically(() -> {
            int stock = instance.getBlock(shop).getTag(STOCK);
            int coins = instance.getBlock(till).getTag(COINS);
            if (stock == 0) throw new IllegalStateException("Sold out");
            instance.setBlock(shop, instance.getBlock(shop).withTag(STOCK, stock - 1));
            instance.setBlock(till, instance.getBlock(till).withTag(COINS, coins + 5));
        });
        return sale.thenRun(handOver);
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
