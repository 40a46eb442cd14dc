package dev.chunkyard.example;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.zip.InflaterInputStream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.network.ConnectionState;
import net.minestom.server.network.NetworkBuffer;
import net.minestom.server.network.packet.PacketVanilla;
import net.minestom.server.network.packet.PacketWriting;
import net.minestom.server.network.packet.client.ClientPacket;
import net.minestom.server.network.packet.client.common.ClientKeepAlivePacket;
import net.minestom.server.network.packet.client.configuration.ClientFinishConfigurationPacket;
import net.minestom.server.network.packet.client.configuration.ClientSelectKnownPacksPacket;
import net.minestom.server.network.packet.client.handshake.ClientHandshakePacket;
import net.minestom.server.network.packet.client.login.ClientLoginAcknowledgedPacket;
import net.minestom.server.network.packet.client.login.ClientLoginStartPacket;
import net.minestom.server.network.packet.client.play.ClientChunkBatchReceivedPacket;
import net.minestom.server.network.packet.client.play.ClientTeleportConfirmPacket;
import net.minestom.server.network.packet.server.ServerPacket;
import net.minestom.server.network.packet.server.common.KeepAlivePacket;
import net.minestom.server.network.packet.server.configuration.FinishConfigurationPacket;
import net.minestom.server.network.packet.server.configuration.SelectKnownPacksPacket;
import net.minestom.server.network.packet.server.login.LoginSuccessPacket;
import net.minestom.server.network.packet.server.login.SetCompressionPacket;
import net.minestom.server.network.packet.server.play.BlockChangePacket;
import net.minestom.server.network.packet.server.play.ChunkBatchFinishedPacket;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import net.minestom.server.network.packet.server.play.PlayerPositionAndLookPacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;

/** Just enough of a Minecraft client to join a shard over TCP, act, and see what it is sent. */
final class Visitor implements AutoCloseable {
    private static final Set<Class<?>> READ = Set.of(
            SetCompressionPacket.class,
            LoginSuccessPacket.class,
            SelectKnownPacksPacket.class,
            FinishConfigurationPacket.class,
            KeepAlivePacket.class,
            PlayerPositionAndLookPacket.class,
            ChunkBatchFinishedPacket.class,
            ChunkDataPacket.class,
            BlockChangePacket.class,
            UpdateLightPacket.class);

    private final Socket socket;
    private final DataInputStream in;
    private ConnectionState state = ConnectionState.HANDSHAKE;
    private int threshold;

    Visitor(int port, String name) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(60_000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        send(new ClientHandshakePacket(
                MinecraftServer.PROTOCOL_VERSION, "localhost", port, ClientHandshakePacket.Intent.LOGIN));
        state = ConnectionState.LOGIN;
        send(new ClientLoginStartPacket(name, UUID.randomUUID()));
    }

    void send(ClientPacket packet) throws IOException {
        NetworkBuffer buffer = NetworkBuffer.resizableBuffer(MinecraftServer.getRegistries());
        PacketWriting.writeFramedPacket(buffer, state, packet, threshold);
        socket.getOutputStream().write(buffer.read(NetworkBuffer.RAW_BYTES));
    }

    /** Keeps up its end of the protocol until such a packet comes. */
    @CanIgnoreReturnValue
    <T extends ServerPacket> T waitFor(Class<T> type, Predicate<T> test) throws IOException {
        long deadline = System.nanoTime() + Duration.ofSeconds(90).toNanos();
        while (System.nanoTime() - deadline < 0) {
            ServerPacket packet = receive();
            reply(packet);
            if (type.isInstance(packet) && test.test(type.cast(packet))) return type.cast(packet);
        }
        throw new AssertionError("no such " + type.getSimpleName() + " came");
    }

    private void reply(ServerPacket packet) throws IOException {
        switch (packet) {
            case SetCompressionPacket compression -> threshold = compression.threshold();
            case LoginSuccessPacket _ -> {
                send(new ClientLoginAcknowledgedPacket());
                state = ConnectionState.CONFIGURATION;
            }
            case SelectKnownPacksPacket packs -> send(new ClientSelectKnownPacksPacket(packs.entries()));
            case FinishConfigurationPacket _ -> {
                send(new ClientFinishConfigurationPacket());
                state = ConnectionState.PLAY;
            }
            case KeepAlivePacket alive -> send(new ClientKeepAlivePacket(alive.id()));
            case PlayerPositionAndLookPacket position -> send(new ClientTeleportConfirmPacket(position.teleportId()));
            case ChunkBatchFinishedPacket _ -> send(new ClientChunkBatchReceivedPacket(64));
            case null, default -> {}
        }
    }

    /** Null for a packet of no interest. */
    private ServerPacket receive() throws IOException {
        InputStream frame = new ByteArrayInputStream(in.readNBytes(varInt(in)));
        if (threshold > 0 && varInt(frame) > 0) frame = new InflaterInputStream(frame);
        var info = PacketVanilla.SERVER_PACKET_PARSER.stateRegistry(state).packetInfo(varInt(frame));
        if (!READ.contains(info.packetClass())) return null;
        byte[] body = frame.readAllBytes();
        return NetworkBuffer.wrap(body, 0, body.length, MinecraftServer.getRegistries())
                .read(info.serializer());
    }

    private static int varInt(InputStream from) throws IOException {
        int value = 0;
        for (int shift = 0; ; shift += 7) {
            int next = from.read();
            if (next < 0) throw new EOFException("the shard hung up");
            value |= (next & 127) << shift;
            if (next < 128) return value;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
