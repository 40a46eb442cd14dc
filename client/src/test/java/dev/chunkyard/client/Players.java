package dev.chunkyard.client;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.UUID;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.entity.Player;
import net.minestom.server.entity.PlayerHand;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockFace;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.network.player.GameProfile;
import net.minestom.server.network.player.PlayerConnection;

/** Players who place and break blocks through the calls that Minestom makes for their packets. */
final class Players {
    private Players() {}

    static Player named(String name) {
        PlayerConnection connection = new PlayerConnection() {
            @Override
            public void sendPacket(SendablePacket packet) {}

            @Override
            public SocketAddress getRemoteAddress() {
                return InetSocketAddress.createUnresolved("localhost", 0);
            }
        };
        return new Player(connection, new GameProfile(UUID.randomUUID(), name));
    }

    static void place(Instance instance, Player player, BlockVec at, Block block) {
        instance.placeBlock(new BlockHandler.PlayerPlacement(
                block, instance.getBlock(at), instance, at, player, PlayerHand.MAIN, BlockFace.TOP, 0, 0, 0));
    }

    static void dig(Instance instance, Player player, BlockVec at) {
        instance.breakBlock(player, at, BlockFace.TOP);
    }
}
