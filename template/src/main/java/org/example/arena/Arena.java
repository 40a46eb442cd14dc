package org.example.arena;

import dev.chunkyard.client.Chunkyard;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.event.player.PlayerMoveEvent;
import net.minestom.server.instance.Instance;

/** One game, on its own copy of the map. Nothing that happens in it is saved. */
final class Arena {
    static final String MAP = "arena";
    static final Pos SPAWN = new Pos(0.5, 64, 0.5);

    private final Instance instance;

    /** Waits for the server, so keep it off the tick thread. */
    Arena(Chunkyard yard) {
        instance = yard.world(MAP).createThrowawayInstance();
        instance.loadChunk(SPAWN).join();
        instance.eventNode().addListener(PlayerMoveEvent.class, event -> {
            if (event.getNewPosition().y() < SPAWN.y() - 30) event.setNewPosition(SPAWN);
        });
    }

    Instance instance() {
        return instance;
    }

    void end() {
        MinecraftServer.getInstanceManager().unregisterInstance(instance);
    }
}
