package dev.chunkyard.client;

import static org.awaitility.Awaitility.await;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.NetworkBuffer;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.play.BlockEntityDataPacket;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.network.player.GameProfile;
import net.minestom.server.network.player.PlayerConnection;

/** A player's connection that reads block entities from the bytes of its packets, as the game's client would. */
final class BlockEntityViewer extends PlayerConnection implements AutoCloseable {
    final Map<BlockVec, CompoundBinaryTag> inChunks = new ConcurrentHashMap<>();
    final Map<BlockVec, CompoundBinaryTag> inUpdates = new ConcurrentHashMap<>();
    private final Player player = new Player(this, new GameProfile(UUID.randomUUID(), "viewer"));

    /** What a player is sent of these chunks. */
    static Map<BlockVec, CompoundBinaryTag> sent(Iterable<Chunk> chunks) {
        BlockEntityViewer viewer = new BlockEntityViewer();
        for (Chunk chunk : chunks) viewer.sendPacket(chunk.getFullDataPacket());
        return viewer.inChunks;
    }

    void watch(Instance instance) {
        player.setInstance(instance, new Pos(0, 200, 0)).join();
        await().until(() -> instance.getChunk(0, 0).getViewers().contains(player));
    }

    @Override
    public void sendPacket(SendablePacket sendable) {
        switch (SendablePacket.extractServerPacket(ConnectionState.PLAY, sendable)) {
            case ChunkDataPacket packet -> readChunk(wire(ChunkDataPacket.SERIALIZER, packet));
            case BlockEntityDataPacket packet -> {
                NetworkBuffer in = wire(BlockEntityDataPacket.SERIALIZER, packet);
                var at = in.read(NetworkBuffer.BLOCK_POSITION);
                in.read(NetworkBuffer.VAR_INT);
                inUpdates.put(new BlockVec(at.blockX(), at.blockY(), at.blockZ()), in.read(NetworkBuffer.NBT_COMPOUND));
            }
            case null, default -> {}
        }
    }

    @Override
    public SocketAddress getRemoteAddress() {
        return InetSocketAddress.createUnresolved("localhost", 0);
    }

    @Override
    public void close() {
        player.remove();
    }

    private void readChunk(NetworkBuffer in) {
        int chunkX = in.read(NetworkBuffer.INT);
        int chunkZ = in.read(NetworkBuffer.INT);
        for (int heightmaps = in.read(NetworkBuffer.VAR_INT); heightmaps > 0; heightmaps--) {
            in.read(NetworkBuffer.VAR_INT);
            in.read(NetworkBuffer.LONG_ARRAY);
        }
        in.read(NetworkBuffer.BYTE_ARRAY);
        for (int left = in.read(NetworkBuffer.VAR_INT); left > 0; left--) {
            int xz = in.read(NetworkBuffer.BYTE);
            int y = in.read(NetworkBuffer.SHORT);
            in.read(NetworkBuffer.VAR_INT);
            inChunks.put(
                    new BlockVec(chunkX * 16 + ((xz >> 4) & 15), y, chunkZ * 16 + (xz & 15)),
                    in.read(NetworkBuffer.NBT_COMPOUND));
        }
    }

    private static <T> NetworkBuffer wire(NetworkBuffer.Type<T> type, T packet) {
        byte[] bytes = NetworkBuffer.makeArray(type, packet);
        return NetworkBuffer.wrap(bytes, 0, bytes.length);
    }
}
