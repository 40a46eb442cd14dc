package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(180)
class PublishingTest extends WithAMap {
    @Test
    void arenasThatStartWhileTheMapIsReplacedAreEachOneVersion() throws IOException {
        List<RemoteWorld> maps =
                List.of(network.shard("a").world("castle"), network.shard("b").world("castle"));
        List<CompletableFuture<Integer>> games = new ArrayList<>();

        for (int version = 2; version <= 21; version++) {
            while (games.size() < (version - 1) * 5 / 2) {
                RemoteWorld map = maps.get(games.size() % 2);
                games.add(CompletableFuture.supplyAsync(
                        () -> play(map),
                        CompletableFuture.delayedExecutor(
                                games.size() % 5 * 15L, TimeUnit.MILLISECONDS, Thread::startVirtualThread)));
            }
            publish(version);
        }

        assertThat(games).hasSize(50);
        assertThat(games.stream().map(CompletableFuture::join).distinct()).hasSizeGreaterThan(1);
        assertThat(play(maps.getFirst())).isEqualTo(21);
    }

    @Test
    void aPinnedVersionStaysAndGoingBackIsOneCommand() throws IOException {
        Chunkyard yard = network.shard("a");
        RemoteWorld map = yard.world("castle");
        InstanceContainer running = network.ticking(map.createThrowawayInstance());
        publish(2);
        RemoteWorld first = map.at("before-2");
        publish(3);

        assertThat(List.of(play(first), play(map), number(first.file("version.txt")), number(map.file("version.txt"))))
                .containsExactly(1, 3, 1, 3);
        assertThat(List.of(
                        running,
                        network.ticking(first.createInstance()),
                        network.over(first.loader()),
                        network.over(yard.createWorld("copy", first).loader())))
                .allSatisfy(instance -> assertThat(versionsIn(instance)).containsExactly(1));
        assertThat(first.files()).containsExactly("version.txt");
        assertThat(first.file("absent.txt")).isEmpty();
        assertThatThrownBy(() -> map.at("nope"))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("nope");

        network.command("snapshot", "restore", "castle", "before-3", "--replace");
        assertThat(play(map)).isEqualTo(2);
    }

    @Test
    void aLiveLobbyChangesOverWithoutARestart() throws IOException {
        LiveInstance lobby = network.ticking(
                network.shard("a").world("castle").readOnly().withEntities().createInstance());
        assertThat(versionsIn(lobby)).containsExactly(1);
        assertThat(Network.block(lobby, 80, -1, 0)).isEqualTo(Block.STONE);
        await().until(() -> standsIn(lobby).equals(List.of(1)));

        try (DecorationTest.Log log = new DecorationTest.Log()) {
            publish(2);

            await().atMost(Duration.ofSeconds(60)).untilAsserted(() -> {
                assertThat(versionsIn(lobby)).containsExactly(2);
                assertThat(standsIn(lobby)).containsExactly(2);
                assertThat(lobby.getBlock(80, -1, 0)).isEqualTo(Block.AIR);
                assertThat(lobby.getSkyLight(88, -20, 8)).isEqualTo(15);
            });
            assertThat(log.count("has just got new content")).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noEditOfTheOldVersionReachesTheNewOne(boolean live) throws IOException {
        RemoteWorld map = network.shard("a").world("castle");
        InstanceContainer builder = live ? network.ticking(map.createInstance()) : network.over(map.loader());
        network.pause(builder, true);
        builder.setBlock(3, 5, 3, Block.DIRT);
        builder.setBlock(83, 5, 3, Block.DIRT);
        publish(2);

        assertThat(catchThrowableOfType(ConflictException.class, () -> Network.save(builder))
                        .conflicts())
                .hasSize(2)
                .extracting(Conflict::reason)
                .containsOnly(Conflict.Reason.CHANGED);
        try (Claim _ = map.claim(Duration.ZERO)) {
            builder.setBlock(84, 5, 3, Block.SAND);
            Network.save(builder);
        }

        for (Instance seen : List.of(builder, network.plain("castle"))) {
            assertThat(versionsIn(seen)).containsExactly(2);
            assertThat(List.of(
                            Network.block(seen, 3, 5, 3),
                            Network.block(seen, 83, 5, 3),
                            Network.block(seen, 80, -1, 0),
                            Network.block(seen, 84, 5, 3)))
                    .containsExactly(Block.AIR, Block.AIR, Block.AIR, Block.SAND);
        }
    }

    @Test
    void storedVoidIsBrightCanBeBuiltInAndIsNeverGeneratedOver() {
        LiveInstance visitor = network.live("castle");
        visitor.setGenerator(_ -> {});
        for (int x = 20; x < 24; x++) visitor.loadChunk(x, 0).join();
        network.command("trim", "castle");
        RemoteWorld map = network.shard("b").world("castle");
        LiveInstance builder = network.ticking(map.createInstance());

        for (InstanceContainer instance : List.of(builder, network.ticking(map.createThrowawayInstance()))) {
            instance.setGenerator(unit -> unit.modifier().fillHeight(0, 1, Block.SAND));
            assertThat(IntStream.range(19, 25).mapToObj(x -> Network.block(instance, x * 16, 0, 0)))
                    .containsExactly(Block.SAND, Block.AIR, Block.AIR, Block.AIR, Block.AIR, Block.SAND);
            assertThat(instance.getSkyLight(21 * 16, -60, 0)).isEqualTo(15);
        }
        builder.setBlock(21 * 16, 0, 0, Block.BRICKS);
        await().until(() -> visitor.getBlock(21 * 16, 0, 0).equals(Block.BRICKS));
    }

    @Test
    void anUnregisteredArenaIsCollectedWithItsDecoration() {
        List<WeakReference<?>> left = playDecorated();
        var dispatcher = MinecraftServer.process().dispatcher();
        if (!dispatcher.isAlive()) dispatcher.start();

        await().pollInSameThread().atMost(Duration.ofSeconds(30)).until(() -> {
            // Minestom lets go of chunks and entities at its dispatcher's next update.
            dispatcher.updateAndAwait(0);
            System.gc();
            return left.stream().allMatch(reference -> reference.get() == null);
        });
    }

    private List<WeakReference<?>> playDecorated() {
        InstanceContainer arena =
                network.shard("a").world("castle").withEntities().createThrowawayInstance();
        arena.loadChunk(0, 0).join();
        await().pollInSameThread().until(() -> {
            arena.tick(0);
            return standsIn(arena).equals(List.of(1));
        });
        List<WeakReference<?>> left = List.of(
                new WeakReference<>(arena),
                new WeakReference<>(arena.getEntities().iterator().next()));
        MinecraftServer.getInstanceManager().unregisterInstance(arena);
        return left;
    }

    /** The one version that an arena has, in its blocks, tags, entities and files. */
    private static int play(RemoteWorld map) {
        MapVersion version = map.latest();
        InstanceContainer arena = version.createThrowawayInstance();
        Set<Integer> found = versionsIn(arena);
        found.add(number(version.file("version.txt")));
        found.add((int) version.entities().getFirst().getList("Pos").getDouble(1));
        MinecraftServer.getInstanceManager().unregisterInstance(arena);
        assertThat(found).hasSize(1);
        return found.iterator().next();
    }
}
