package dev.chunkyard.client;

import static org.awaitility.Awaitility.await;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Instance;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.packet.server.ServerPacket;
import net.minestom.server.network.player.GameProfile;
import net.minestom.server.network.player.PlayerConnection;

/** A player whose connection keeps all that it is sent. */
final class PacketViewer extends PlayerConnection implements AutoCloseable {
    private final Queue<ServerPacket> packets = new ConcurrentLinkedQueue<>();
    final Player player = new Player(this, new GameProfile(UUID.randomUUID(), "viewer"));

    PacketViewer(Instance instance, Pos at) {
        player.setInstance(instance, at).join();
        await().until(() -> instance.getChunkAt(at).getViewers().contains(player));
    }

    <T> List<T> sent(Class<T> type) {
        return packets.stream().filter(type::isInstance).map(type::cast).toList();
    }

    @Override
    public void sendPacket(SendablePacket sendable) {
        if (SendablePacket.extractServerPacket(ConnectionState.PLAY, sendable) instanceof ServerPacket packet)
            packets.add(packet);
    }

    @Override
    public SocketAddress getRemoteAddress() {
        return InetSocketAddress.createUnresolved("localhost", 0);
    }

    @Override
    public void close() {
        player.remove();
    }
}
