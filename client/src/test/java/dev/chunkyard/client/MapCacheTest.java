package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.client.internal.rpc.MapCalls;
import dev.chunkyard.testkit.Relay;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(180)
class MapCacheTest extends WithAMap {
    @TempDir
    Path cache;

    private final AtomicBoolean armed = new AtomicBoolean();

    @Test
    void aNewShardBootsAndStartsGamesWhileTheServerIsAwayAndThenCatchesUp() throws IOException {
        publish(2);
        network.ticking(cached().world("castle").at("before-2").createThrowawayInstance());
        network.ticking(cached().world("castle").readOnly().createInstance());
        publish(3);
        await().until(() -> {
            try (Relay nowhere = new Relay(0);
                    Chunkyard offline = Chunkyard.builder("127.0.0.1:" + nowhere.port())
                            .cache(cache)
                            .connect()) {
                return number(offline.world("castle").file("version.txt")) == 3;
            }
        });
        network.shards().forEach(Chunkyard::close);
        publish(4);
        network.stopServer();

        RemoteWorld map = cached().world("castle").withEntities();
        InstanceContainer arena = network.ticking(map.createThrowawayInstance());
        LiveInstance lobby = network.ticking(map.readOnly().createInstance());

        assertThat(versionsIn(network.ticking(map.at("before-2").createThrowawayInstance())))
                .containsExactly(1);
        for (Instance instance :
                List.of(arena, lobby, network.over(map.readOnly().loader()))) {
            assertThat(versionsIn(instance)).containsExactly(3);
            await().until(() -> standsIn(instance).equals(List.of(3)));
        }
        network.startServer();
        await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            assertThat(versionsIn(lobby)).containsExactly(4);
            assertThat(standsIn(lobby)).containsExactly(4);
            assertThat(number(map.latest().file("version.txt"))).isEqualTo(4);
        });
    }

    @Test
    void aNewShardFetchesOnlyWhatChangedAlsoFromARestartedServer() throws IOException {
        assertThat(cached().world("castle").latest().files()).hasSize(1);
        InstanceContainer builder = network.plain("castle");
        builder.loadChunk(0, 0).join().setTag(VERSION, 7);
        Network.save(builder);
        network.stopServer();
        network.startServer();

        InstanceContainer arena = network.ticking(cached().world("castle").createThrowawayInstance());

        assertThat(arena.loadChunk(0, 0).join().getTag(VERSION)).isEqualTo(7);
        assertThat(versionsIn(arena)).containsExactly(1);
        assertThat(network.count("chunkyard.loaded.chunks")).isEqualTo(1);
    }

    @Test
    void anArenaStartsFromTheKeptVersionIfTheServerGoesWhileTheNextIsFetched() throws IOException {
        try (Relay relay = new Relay(network.server().port())) {
            RemoteWorld map = cutAtTheNextMapCall(relay).world("castle");
            assertThat(number(map.latest().file("version.txt"))).isEqualTo(1);
            publish(2);
            armed.set(true);

            assertThat(versionsIn(network.ticking(map.createThrowawayInstance())))
                    .containsExactly(1);

            relay.reconnect();
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> number(map.latest().file("version.txt")) == 2);
        }
    }

    @Test
    void aLobbyGetsTheNewEntitiesAlsoIfTheServerGoesAsItChangesOver() throws IOException {
        try (Relay relay = new Relay(network.server().port())) {
            RemoteWorld map = cutAtTheNextMapCall(relay).world("castle");
            LiveInstance lobby = network.ticking(map.readOnly().withEntities().createInstance());
            lobby.loadChunk(0, 0).join();
            await().until(() -> standsIn(lobby).equals(List.of(1)));
            armed.set(true);

            publish(2);
            await().atMost(Duration.ofSeconds(30)).untilFalse(armed);
            await().atMost(Duration.ofSeconds(30)).until(() -> number(map.file("version.txt")) == 1);
            relay.reconnect();

            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(() -> assertThat(standsIn(lobby)).containsExactly(2));
        }
    }

    @Test
    void aKeptMapIsNotReadWhileTheServerAnswers() throws IOException {
        assertThat(cached().world("castle").latest().files()).hasSize(1);
        FileTime longAgo = FileTime.from(Instant.parse("2020-01-01T00:00:00Z"));
        Files.setLastModifiedTime(files().getFirst(), longAgo);

        assertThat(number(cached().world("castle").file("version.txt"))).isEqualTo(1);

        assertThat(Files.getLastModifiedTime(files().getFirst())).isEqualTo(longAgo);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDamagedFileIsNeverUsedAndIsFetchedAgain(boolean cutOff) throws IOException {
        assertThat(cached().world("castle").latest().files()).hasSize(1);
        Path file = files().getFirst();
        byte[] good = Files.readAllBytes(file), bad = Arrays.copyOf(good, cutOff ? 9 : good.length);
        bad[bad.length - 1] ^= 1;
        Files.write(file, bad);

        assertThat(number(cached().world("castle").latest().file("version.txt")))
                .isEqualTo(1);

        assertThat(file).hasSize(good.length);
        assertThat(network.count("chunkyard.loaded.chunks")).isEqualTo(20);
    }

    @Test
    void aDeletedWorldIsNotServedFromTheFolder() throws IOException {
        assertThat(cached().world("castle").latest().files()).hasSize(1);
        network.shard("admin").deleteWorld("castle");

        assertThatThrownBy(() -> cached().world("castle")).isInstanceOf(RefusedException.class);

        assertThat(files()).isEmpty();
    }

    private Chunkyard cached() {
        return network.shard("cached", builder -> builder.cache(cache));
    }

    /** Once {@link #armed}. The token is asked for as each call begins. */
    private Chunkyard cutAtTheNextMapCall(Relay relay) {
        return network.shardAt(
                relay.port(),
                "cached",
                builder -> builder.cache(cache).token(() -> {
                    boolean forMap = StackWalker.getInstance()
                            .walk(frames -> frames.anyMatch(
                                    frame -> frame.getClassName().equals(MapCalls.class.getName())));
                    if (forMap && armed.get()) {
                        relay.cut();
                        armed.set(false);
                    }
                    return "any";
                }));
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.list(cache)) {
            return files.toList();
        }
    }
}
