package dev.chunkyard.example;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.client.RemoteWorld;
import dev.chunkyard.server.Logs;
import io.helidon.webserver.WebServer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import net.minestom.server.Auth;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.GameMode;
import net.minestom.server.event.player.AsyncPlayerConfigurationEvent;
import net.minestom.server.instance.Instance;
import org.slf4j.LoggerFactory;

/** A creative-mode Minestom server on a shared world. docs/getting-started.md lists the variables that it reads. */
public final class Shard {
    private Shard() {}

    public static void main(String[] args) throws IOException {
        Logs.quiet();
        // The metrics listener would keep a shard that failed to start alive, and nothing would start it again.
        Thread.currentThread().setUncaughtExceptionHandler((_, failure) -> {
            LoggerFactory.getLogger(Shard.class).error("The shard cannot run", failure);
            System.exit(1);
        });
        InetAddress host = InetAddress.getByName(env("SHARD_HOST", "127.0.0.1"));
        // Beyond this machine, only people with a Minecraft account may join.
        boolean online = Boolean.parseBoolean(env("SHARD_ONLINE_MODE", String.valueOf(!host.isLoopbackAddress())));
        MinecraftServer server = MinecraftServer.init(online ? new Auth.Online() : new Auth.Offline());

        RemoteWorld stored = connect(host).createWorld(env("CHUNKYARD_WORLD", "demo"));
        LiveInstance world = stored.createInstance();
        world.setGenerator(new Hills());
        InspectTool.addTo(world, stored);

        MinecraftServer.getGlobalEventHandler().addListener(AsyncPlayerConfigurationEvent.class, event -> {
            event.setSpawningInstance(world);
            event.getPlayer().setGameMode(GameMode.CREATIVE);
            event.getPlayer().setRespawnPoint(spawn(world));
        });
        server.start(new InetSocketAddress(host, Integer.parseInt(env("SHARD_PORT", "25565"))));
        System.out.println("Shard is ready: port=" + MinecraftServer.getServer().getPort());
        new ShardConsole(world).run();
    }

    private static Chunkyard connect(InetAddress host) {
        Chunkyard.Builder yard = Chunkyard.builder(env("CHUNKYARD_SERVER", "localhost:25590"));
        setting("SHARD_NAME").ifPresent(yard::shardName);
        setting("CHUNKYARD_TOKEN_FILE").ifPresent(file -> yard.token(() -> read(file)));
        setting("CHUNKYARD_CA_FILE").ifPresent(file -> yard.tls(Path.of(file)));
        setting("SHARD_METRICS_PORT").ifPresent(port -> {
            var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            yard.metrics(registry);
            WebServer http = WebServer.builder()
                    .address(host)
                    .port(Integer.parseInt(port))
                    .routing(routes -> routes.get(
                            "/metrics",
                            (_, response) -> response.header("Content-Type", "text/plain; version=0.0.4")
                                    .send(registry.scrape())))
                    .build()
                    .start();
            System.out.println("Shard metrics: port=" + http.port());
        });
        return yard.connect();
    }

    /** On top of whatever stands at 0, 0. */
    private static Pos spawn(Instance world) {
        world.loadChunk(0, 0).join();
        int y = world.getCachedDimensionType().maxY() - 1;
        while (y > world.getCachedDimensionType().minY()
                && world.getBlock(0, y, 0).air()) y--;
        return new Pos(0.5, y + 1, 0.5);
    }

    private static String read(String file) {
        try {
            return Files.readString(Path.of(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Optional<String> setting(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
    }

    private static String env(String name, String otherwise) {
        return setting(name).orElse(otherwise);
    }
}
