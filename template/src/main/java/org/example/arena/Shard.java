package org.example.arena;

import dev.chunkyard.client.Chunkyard;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import net.minestom.server.Auth;
import net.minestom.server.MinecraftServer;
import net.minestom.server.entity.GameMode;
import net.minestom.server.entity.Player;
import net.minestom.server.event.player.AsyncPlayerConfigurationEvent;
import net.minestom.server.timer.TaskSchedule;

/** Gives each player an arena, for as long as they stay. */
public final class Shard {
    private static final Map<String, String> ENV = System.getenv();

    private Shard() {}

    public static void main(String[] args) throws IOException {
        Chunkyard.Builder yard = Chunkyard.builder(ENV.getOrDefault("CHUNKYARD_SERVER", "localhost:25590"));
        if (ENV.get("CHUNKYARD_TOKEN_FILE") instanceof String file) yard.token(Files.readString(Path.of(file)).strip());
        if (ENV.get("CHUNKYARD_CA_FILE") instanceof String file) yard.tls(Path.of(file));
        start(yard);
    }

    static void start(Chunkyard.Builder settings) throws IOException {
        InetAddress host = InetAddress.getByName(ENV.getOrDefault("SHARD_HOST", "127.0.0.1"));
        int port = Integer.parseInt(ENV.getOrDefault("SHARD_PORT", "25565"));
        MinecraftServer server = MinecraftServer.init(host.isLoopbackAddress() ? new Auth.Offline() : new Auth.Online());
        Chunkyard yard = settings.connect();
        // Fetches the map now, so that a missing one stops the start and not the first player.
        new Arena(yard).end();

        MinecraftServer.getGlobalEventHandler()
                .addListener(AsyncPlayerConfigurationEvent.class, event -> join(event, new Arena(yard)));
        server.start(new InetSocketAddress(host, port));
        System.out.println("Join at " + host.getHostAddress() + ":" + port);
    }

    private static void join(AsyncPlayerConfigurationEvent event, Arena arena) {
        Player player = event.getPlayer();
        event.setSpawningInstance(arena.instance());
        player.setRespawnPoint(Arena.SPAWN);
        player.setGameMode(GameMode.CREATIVE);
        MinecraftServer.getSchedulerManager().submitTask(() -> {
            if (player.isOnline() || !arena.instance().getPlayers().isEmpty()) return TaskSchedule.seconds(1);
            arena.end();
            return TaskSchedule.stop();
        });
    }
}
