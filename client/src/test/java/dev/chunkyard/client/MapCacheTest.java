package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.testkit.Relay;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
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

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.list(cache)) {
            return files.toList();
        }
    }
}
