package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.packet.PacketWriting;
import net.minestom.server.network.packet.server.ServerPacket;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In the void: a platform over chunk 0,0, and far to its east one over 6,0, with a wall lower down in 7,0. */
@Timeout(120)
class SkyLightPacketTest {
    private Network network;

    @BeforeEach
    void start(@TempDir Path data) throws IOException {
        Terrain.write(data.resolve("worlds/w"), 1, SkyLightPacketTest::terrain);
        for (int x = 5; x <= 7; x++) {
            ChunkPos pos = new ChunkPos(x, 0);
            PlainAnvil.write(data.resolve("worlds/w/region"), pos, ChunkEncoder.encode(terrain(pos), null));
        }
        network = new Network(data);
    }

    @AfterEach
    void stop() throws IOException {
        network.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "live", "read-only", "arena"})
    void aNearlyEmptyChunkTakesAFewKilobytes(String kind) {
        InstanceContainer instance = open(kind);
        try (PacketViewer viewer = join(instance)) {
            awaitSight(instance, viewer);

            for (ChunkPos pos : new ChunkPos(0, 0).around(2)) {
                boolean isVoid = Math.max(Math.abs(pos.x()), Math.abs(pos.z())) == 2;
                assertThat(bytesFor(pos, viewer)).as("chunk %s", pos).isLessThan(isVoid ? 1500 : 10_000);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "live", "arena"})
    void playersSeeTheLightOfEditsWhereNoneWasSent(String kind) {
        InstanceContainer instance = open(kind);
        try (PacketViewer early = join(instance)) {
            awaitSight(instance, early);

            // A roof over open sky, and a hole in the platform.
            for (int i = 0; i < 25; i++) instance.setBlock(20 + i % 5, 250, 4 + i / 5, Block.STONE);
            instance.setBlock(8, 70, 8, Block.AIR);
            await().until(() -> instance.getSkyLight(22, 0, 6) == 12 && instance.getSkyLight(8, 0, 8) == 15);
            awaitSight(instance, early);

            try (PacketViewer late = join(instance)) {
                // Beside the shadow, which it deepens at this height only.
                for (int i = 0; i < 16 * 16; i++) instance.setBlock(-1, -16 + i / 16, i % 16, Block.STONE);
                await().until(() -> instance.getSkyLight(0, -8, 8) < 14);

                awaitSight(instance, early);
                awaitSight(instance, late);
            }
        }
    }

    /** The wall shades the platform's chunk at a height that has no blocks there. */
    @Test
    void aNeighbourThatIsLoadedLaterFindsTheRightLightInEitherOrder() {
        InstanceContainer instance = open("plain");
        GameClient before = new GameClient(instance);
        List<Chunk> row = new ArrayList<>();
        for (int x = 5; x <= 7; x++) {
            row.add(instance.loadChunk(x, 0).join());
            before.receive(GameClient.packetOf(row.getLast()));
        }
        GameClient after = new GameClient(instance);
        row.reversed().forEach(chunk -> after.receive(GameClient.packetOf(chunk)));

        before.assertSeesTheInstancesLight();
        after.assertSeesTheInstancesLight();
    }

    @Test
    void aCachedPacketGainsWhatANewNeighbourNeeds() {
        InstanceContainer instance = open("plain");
        Chunk platform = instance.loadChunk(0, 0).join();
        assertThat(GameClient.packetOf(platform).lightData().skyLight()).hasSize(3);
        network.pause(instance, true);
        instance.setBlock(16, -40, 0, Block.GLASS);

        GameClient client = new GameClient(instance);
        client.receive(GameClient.packetOf(instance.getChunk(1, 0)));
        client.receive(GameClient.packetOf(platform));

        client.assertSeesTheInstancesLight();
    }

    private InstanceContainer open(String kind) {
        RemoteWorld world = network.shard("a").world("w");
        return switch (kind) {
            case "plain" -> network.over(world.loader());
            case "read-only" -> network.over(world.readOnly().loader());
            case "live" -> network.ticking(world.createInstance());
            default -> network.ticking(world.createThrowawayInstance());
        };
    }

    /** Ticks the player until Minestom has sent them five by five chunks. */
    private static PacketViewer join(InstanceContainer instance) {
        instance.viewDistance(1);
        PacketViewer viewer = new PacketViewer(instance, new Pos(8, 71, 8));
        viewer.player.setNoGravity(true);
        await().pollInSameThread().pollInterval(Duration.ofMillis(5)).until(() -> {
            viewer.player.onChunkBatchReceived(64);
            viewer.player.update(0);
            return viewer.sent(ChunkDataPacket.class).size() >= 25;
        });
        return viewer;
    }

    /** Also for a player whose view ends west of the platform. */
    private static void awaitSight(InstanceContainer instance, PacketViewer viewer) {
        await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            GameClient client = new GameClient(instance), atItsEdge = new GameClient(instance);
            for (ServerPacket packet : viewer.sent(ServerPacket.class)) {
                client.receive(packet);
                if (!(packet instanceof ChunkDataPacket chunk) || chunk.chunkX() >= 0) atItsEdge.receive(packet);
            }
            client.assertSeesTheInstancesLight();
            atItsEdge.assertSeesTheInstancesLight();
        });
    }

    /** Without compression. */
    private static long bytesFor(ChunkPos pos, PacketViewer viewer) {
        return viewer.sent(ServerPacket.class).stream()
                .filter(packet -> switch (packet) {
                    case ChunkDataPacket chunk -> pos.equals(new ChunkPos(chunk.chunkX(), chunk.chunkZ()));
                    case UpdateLightPacket light -> pos.equals(new ChunkPos(light.chunkX(), light.chunkZ()));
                    default -> false;
                })
                .mapToLong(packet -> PacketWriting.allocateTrimmedPacket(ConnectionState.PLAY, packet, 0)
                        .readableBytes())
                .sum();
    }

    private static ChunkData terrain(ChunkPos pos) {
        ChunkEdit.Builder blocks = ChunkEdit.builder();
        BlockState stone = BlockState.parse("stone");
        if (pos.z() == 0 && (pos.x() == 0 || pos.x() == 6)) {
            for (int i = 0; i < 256; i++) blocks.block(Cells.block(i % 16, 70, i / 16), BlockState.AIR, stone);
        } else if (pos.x() == 7) {
            for (int i = 0; i < 64 * 16; i++) blocks.block(Cells.block(0, -64 + i / 16, i % 16), BlockState.AIR, stone);
        }
        return ChunkData.of(pos, -4, Collections.nCopies(24, SectionData.EMPTY)).with(blocks.build());
    }
}
