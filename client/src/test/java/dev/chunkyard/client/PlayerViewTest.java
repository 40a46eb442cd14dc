package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.ServerPacket;
import net.minestom.server.network.packet.server.play.BlockChangePacket;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.network.packet.server.play.data.LightData;
import net.minestom.server.network.player.ClientSettings;
import net.minestom.server.network.player.GameProfile;
import net.minestom.server.network.player.PlayerConnection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What reaches a player, and what their tick has to bear. */
@Timeout(120)
class PlayerViewTest extends OnAFlatWorld {
    private static final class Connection extends PlayerConnection {
        final Queue<ServerPacket> packets = new ConcurrentLinkedQueue<>();
        final Player player = new Player(this, new GameProfile(UUID.randomUUID(), "viewer"));

        Connection(Instance instance, int viewDistance) {
            ClientSettings old = player.getSettings();
            instance.viewDistance(viewDistance);
            player.setInstance(instance, new Pos(0, 200, 0)).join();
            player.refreshSettings(new ClientSettings(
                    old.locale(),
                    (byte) viewDistance,
                    old.chatMessageType(),
                    old.chatColors(),
                    old.displayedSkinParts(),
                    old.mainHand(),
                    old.enableTextFiltering(),
                    old.allowServerListings(),
                    old.particleSetting()));
        }

        @Override
        public void sendPacket(SendablePacket packet) {
            packets.add(SendablePacket.extractServerPacket(ConnectionState.PLAY, packet));
        }

        @Override
        public SocketAddress getRemoteAddress() {
            return InetSocketAddress.createUnresolved("localhost", 0);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 11})
    void aPlayerWhoStandsStillKeepsEveryChunkAndSeesEditsInTheFarthest(int viewDistance) {
        LiveInstance a = network.ticking(network.shard("a", builder -> builder.unloadIdleAfter(Duration.ofMillis(300)))
                .world("w")
                .createInstance());
        Connection connection = new Connection(a, viewDistance);
        int reach = viewDistance + 1;
        await().atMost(Duration.ofSeconds(60)).until(() -> a.getChunks().size() == (2 * reach + 1) * (2 * reach + 1));
        List<Chunk> sent = List.copyOf(a.getChunks());

        for (int round = 0; round < 2; round++) {
            Chunk idle = a.loadChunk(40, 40).join();
            await().until(() -> !idle.isLoaded());
        }
        network.live("w").setBlock(reach * 16, 5, 0, Block.GLOWSTONE);

        assertThat(sent).allMatch(Chunk::isLoaded);
        await().until(() -> connection.packets.contains(
                        new BlockChangePacket(new BlockVec(reach * 16, 5, 0), Block.GLOWSTONE))
                && connection.packets.stream()
                        .anyMatch(packet -> packet instanceof UpdateLightPacket light && light.chunkX() == reach));
        connection.player.remove();
    }

    @Test
    void aPacketThatWasBeingBuiltDuringAnUpdateIsNotKept() {
        LiveInstance b = network.live("w");
        CompletableFuture<Void> lightRead = new CompletableFuture<>(), resume = new CompletableFuture<>();
        b.setChunkSupplier((instance, x, z) -> new DynamicChunk(instance, x, z) {
            @Override
            protected LightData createLightData(boolean whole) {
                LightData light = super.createLightData(whole);
                lightRead.complete(null);
                resume.join();
                return light;
            }
        });
        Chunk chunk = b.loadChunk(0, 0).join();
        Supplier<ChunkDataPacket> packet = () ->
                (ChunkDataPacket) SendablePacket.extractServerPacket(ConnectionState.PLAY, chunk.getFullDataPacket());
        CompletableFuture<ChunkDataPacket> stale = CompletableFuture.supplyAsync(packet, Thread::startVirtualThread);
        lightRead.join();

        InstanceContainer a = network.plain("w");
        a.setBlock(-1, 5, 0, Block.GLOWSTONE);
        Network.save(a);
        try {
            await().until(() -> b.getBlockLight(0, 5, 0) == 14);
        } finally {
            resume.complete(null);
        }

        assertThat(stale.join().lightData().blockLight()).allMatch(levels -> Arrays.equals(levels, ChunkLight.DARK));
        await().until(() -> packet.get().lightData().blockLight().stream()
                .anyMatch(levels -> !Arrays.equals(levels, ChunkLight.DARK)));
    }

    /** No machine sets this many blocks within a tick's budget, so the count of ticks says that it was kept to. */
    @Test
    void aPasteIsShownOverManyTicks() {
        LiveInstance b = network.live("w");
        network.pause(b, true);
        InstanceContainer a = network.plain("w");
        List<ChunkPos> chunks = new ChunkPos(0, 0).around(1);
        for (ChunkPos pos : chunks) {
            b.loadChunk(pos.x(), pos.z()).join();
            Chunk chunk = a.loadChunk(pos.x(), pos.z()).join();
            for (int y = 0; y < 20; y++) chunk.getSection(y).blockPalette().fill(Block.BRICKS.stateId());
        }
        AtomicInteger shown = new AtomicInteger();
        b.eventNode()
                .addListener(
                        RemoteChangeEvent.class,
                        event -> shown.addAndGet(event.blocks().size()));
        Network.save(a);

        List<Integer> eachTick = new ArrayList<>();
        await().atMost(Duration.ofSeconds(100))
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(25))
                .until(() -> {
                    int before = shown.get();
                    b.tick(0);
                    eachTick.add(shown.get() - before);
                    return shown.get() == chunks.size() * 20 * 4096;
                });

        assertThat(Collections.max(eachTick)).isLessThan(20 * 4096);
        assertThat(b.getBlock(31, 319, 31)).isEqualTo(Block.BRICKS);
    }

    @Test
    void aTickThatSetsABlockInAnUnloadedChunkEndsWhileTheServerIsAwayAndIsStoredWhole() throws IOException {
        LiveInstance a = network.live("w");
        network.pause(a, true);
        a.loadChunk(0, 0).join();
        network.stopServer();

        WithTwoChests.inOneTick(a, () -> {
            a.setBlock(0, 5, 0, Block.DIRT);
            a.setBlock(16, 5, 0, Block.SAND);
            a.setBlock(16, 5, 0, Block.BRICKS);
        });

        assertThat(a.getBlock(16, 5, 0)).isEqualTo(Block.BRICKS);
        network.startServer();
        a.save().join();
        assertThat(network.count("chunkyard.save")).isEqualTo(1);
        InstanceContainer later = network.plain("w");
        assertThat(List.of(Network.block(later, 0, 5, 0), Network.block(later, 16, 5, 0)))
                .containsExactly(Block.DIRT, Block.BRICKS);
    }
}
