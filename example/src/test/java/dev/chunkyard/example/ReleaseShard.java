package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkyard.client.Chunkyard;
import dev.chunkyard.client.LiveInstance;
import dev.chunkyard.client.RemoteWorld;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.Git;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockEntityType;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.ServerPacket;
import net.minestom.server.network.packet.server.play.BlockEntityDataPacket;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.network.player.GameProfile;
import net.minestom.server.network.player.PlayerConnection;
import net.minestom.server.world.biome.Biome;

/** Takes the client through its work on whichever Minestom is on the class path, and prints how that went. */
public final class ReleaseShard {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final BlockVec SIGN = new BlockVec(1, 0, 1), LAMP = new BlockVec(8, 0, 8);
    private static final BlockVec FAR = new BlockVec(400, 5, 400);
    private static final Block WAXED = Block.OAK_SIGN.withNbt(
            CompoundBinaryTag.builder().putBoolean("is_waxed", true).build());

    private ReleaseShard() {}

    public static void main(String[] args) {
        System.setProperty("minestom.chunk-view-distance", "1");
        try {
            MinecraftServer.init().start("127.0.0.1", 0);
            try (Chunkyard one = Chunkyard.connect(args[0]);
                    Chunkyard other = Chunkyard.connect(args[0])) {
                RemoteWorld world = one.createWorld(args[1], "flat");
                LiveInstance builder = world.createInstance();
                LiveInstance follower = other.world(args[1]).createInstance();
                follow(builder, follower);
                generate(builder, follower);
                loadAndSavePlainly(world, follower);
            }
            IO.println("ok " + Git.version());
        } catch (RuntimeException | Error e) {
            e.printStackTrace();
            IO.println("error " + e.toString().replace('\n', ' '));
        }
        System.exit(0);
    }

    private static void follow(LiveInstance builder, LiveInstance follower) {
        Recorder viewer = new Recorder();
        Player player = new Player(viewer, new GameProfile(UUID.randomUUID(), "viewer"));
        viewer.setPlayer(player);
        player.setInstance(follower, new Pos(4, 0, 4)).join();
        viewer.waitFor(ChunkDataPacket.class, packet -> packet.chunkX() == 0 && packet.chunkZ() == 0);
        assertThat(follower.getBlock(0, -1, 0)).isEqualTo(Block.STONE);

        builder.loadChunk(SIGN).join();
        builder.setBlock(SIGN, WAXED);
        builder.setBlock(LAMP, Block.GLOWSTONE);
        builder.save().join();
        viewer.waitFor(
                BlockEntityDataPacket.class,
                packet ->
                        packet.blockPosition().sameBlock(SIGN) && packet.type().equals(BlockEntityType.SIGN));
        viewer.waitFor(
                UpdateLightPacket.class,
                packet -> !packet.lightData().blockLight().isEmpty());
        await().atMost(PATIENCE).until(() -> follower.getBlockLight(8, 1, 8) == 14);
        assertThat(follower.getBlock(SIGN)).isEqualTo(WAXED);
    }

    private static void generate(LiveInstance builder, LiveInstance follower) {
        builder.setGenerator(unit -> {
            unit.modifier().fillHeight(0, 10, Block.SAND);
            unit.modifier().fillBiome(Biome.DESERT);
        });
        builder.loadChunk(FAR).join();
        var chunk = follower.loadChunk(FAR).join();
        assertThat(follower.getBlock(FAR)).isEqualTo(Block.SAND);
        chunk.lockReadLock();
        try {
            assertThat(chunk.getBiome(FAR).key()).isEqualTo(Biome.DESERT.key());
        } finally {
            chunk.unlockReadLock();
        }
    }

    private static void loadAndSavePlainly(RemoteWorld world, LiveInstance follower) {
        InstanceContainer plain = MinecraftServer.getInstanceManager().createInstanceContainer(world.loader());
        plain.loadChunk(SIGN).join();
        assertThat(plain.getBlock(SIGN)).isEqualTo(WAXED);
        plain.setBlock(LAMP, Block.GOLD_BLOCK);
        plain.saveChunksToStorage().join();
        await().atMost(PATIENCE).until(() -> follower.getBlock(LAMP).equals(Block.GOLD_BLOCK));

        InstanceContainer arena = world.createThrowawayInstance();
        arena.loadChunk(LAMP).join();
        assertThat(arena.getBlock(LAMP)).isEqualTo(Block.GOLD_BLOCK);
    }

    /** A connection that keeps what it is sent. */
    private static final class Recorder extends PlayerConnection {
        private final Queue<ServerPacket> packets = new ConcurrentLinkedQueue<>();

        @Override
        public void sendPacket(SendablePacket packet) {
            if (SendablePacket.extractServerPacket(ConnectionState.PLAY, packet) instanceof ServerPacket sent)
                packets.add(sent);
        }

        @Override
        public SocketAddress getRemoteAddress() {
            return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        }

        <T> void waitFor(Class<T> type, Predicate<T> test) {
            await(type.getSimpleName())
                    .atMost(PATIENCE)
                    .until(() -> packets.stream()
                            .filter(type::isInstance)
                            .map(type::cast)
                            .anyMatch(test));
        }
    }
}
