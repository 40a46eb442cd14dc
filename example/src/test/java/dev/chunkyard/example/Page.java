package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Closer;
import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.testkit.Terrain;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import net.minestom.server.MinecraftServer;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** The status page of a real server, with a shard in this process and a browser. A test that edits has a world to itself. */
final class Page implements Closeable {
    static final String ADMIN = "every-world-0123456789";
    static final String MEADOW_ONLY = "meadow-only-0123456789";
    static final String REVOCABLE = "revocable-0123456789";
    static final String MARKUP = "<img src=x onerror=alert(1)><b>shard</b>";

    /** Has the page's origin, and so its storage, but runs nothing. */
    static final String BLANK = "/page/icon.svg";

    final Path folder;
    final Browser browser;
    final ChunkyardServer server;
    final Chunkyard shard;
    private final Closer parts = Closer.create();

    Page(Path folder) throws IOException {
        this.folder = folder;
        browser = new Browser(folder.resolve("profile"));
        parts.register(browser::close);
        try {
            MinecraftServer.init();
            Path worlds = folder.resolve("single/worlds");
            for (String name : List.of("meadow", "lit", "griefed", "doomed", "hideout", "backed-up"))
                Terrain.write(worlds.resolve(name), 1, Terrain::flat);
            Terrain.write(worlds.resolve("meadow/DIM-1"), 0, Terrain::flat);
            for (int i = 100; i < 300; i++) Files.createDirectory(worlds.resolve("plot-" + i));
            writeTokens(REVOCABLE);
            Path backup = Files.createDirectory(folder.resolve("backup"));
            server = parts.register(startServer("single", Map.of("backup.to", backup.toString())));
            shard = Chunkyard.builder(server.address())
                    .shardName(MARKUP)
                    .token(ADMIN)
                    .connect();
            parts.register(shard::close);
        } catch (IOException | RuntimeException e) {
            try (parts) {
                throw e;
            }
        }
    }

    /** Block 8,8 is in the middle, and each block takes 16 pixels. */
    static String closeUp(String world) {
        return "/#world=" + world + "&x=8&z=8&zoom=4";
    }

    ChunkyardServer startServer(String name, Map<String, String> settings) throws IOException {
        Map<String, String> flags = new HashMap<>(settings);
        flags.putAll(Map.of(
                "data", folder.resolve(name).toString(),
                "port", "0",
                "http-port", "0",
                "disk-reserve", "0",
                "tokens-file", folder.resolve("tokens.yaml").toString()));
        return ChunkyardServer.start(new LocalDisk(), new ServerConfig(null, Map.of(), flags));
    }

    void writeTokens(String third) throws IOException {
        Files.writeString(folder.resolve("tokens.yaml"), """
                tokens:
                - {name: all, token: %s, admin: '*'}
                - {name: few, token: %s, read: meadow}
                - {name: third, token: %s, read: meadow}
                """.formatted(ADMIN, MEADOW_ONLY, third));
    }

    /** Opens a map, and waits until it is drawn. */
    void open(String path) {
        open(server.httpUrl(), path, ADMIN);
        awaitMap();
    }

    /** Loads the page as a tab does that has been given a token before. */
    void open(String origin, String path, String token) {
        if (!(origin + BLANK).equals(browser.driver.getCurrentUrl())) browser.driver.get(origin + BLANK);
        browser.driver.executeScript("sessionStorage.setItem('chunkyard-token', arguments[0])", token);
        browser.driver.get(origin + path);
    }

    void awaitMap() {
        eventually(() -> assertThat(browser.count(".leaflet-tile-loaded")).isPositive());
    }

    /** Makes edits in chunk 0,0 of a world, and saves them. */
    void edit(String world, Consumer<LiveInstance> edits) {
        LiveInstance live = shard.world(world).createInstance();
        live.loadChunk(0, 0).join();
        edits.accept(live);
        live.save().join();
        MinecraftServer.getInstanceManager().unregisterInstance(live);
    }

    /** As {@link #eventually}, without waiting out the page's rests: it asks at once when its tab is looked at again. */
    void refreshUntil(ThrowingRunnable check) {
        eventually(() -> {
            browser.driver.executeScript("document.dispatchEvent(new Event('visibilitychange'))");
            check.run();
        });
    }

    static void eventually(ThrowingRunnable check) {
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(80))
                .pollInSameThread()
                .ignoreExceptions()
                .untilAsserted(check);
    }

    /** Ends a test, which fails if a script threw or broke the page's policy. */
    void leave() {
        browser.driver.get(server.httpUrl() + BLANK);
        browser.resetInput();
        assertThat(browser.console()).allMatch(line -> line.contains("Failed to load resource"));
    }

    @Override
    public void close() throws IOException {
        parts.close();
    }
}
