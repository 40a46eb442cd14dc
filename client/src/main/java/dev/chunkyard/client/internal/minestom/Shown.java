package dev.chunkyard.client.internal.minestom;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.CoordConversion;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockEntityType;
import net.minestom.server.network.packet.server.ServerPacket;
import net.minestom.server.network.packet.server.play.BlockChangePacket;
import net.minestom.server.network.packet.server.play.BlockEntityDataPacket;
import net.minestom.server.network.packet.server.play.MultiBlockChangePacket;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.utils.block.BlockUtils;
import org.jspecify.annotations.Nullable;

/** What an {@link Adoption} changed in the game's chunk. */
public record Shown(Map<BlockVec, Block> blocks, boolean biomes, Set<String> tags) {
    /** Beyond this many blocks the whole chunk is the smaller packet. */
    private static final int BLOCKS_SENT_SINGLY = 8192;

    public boolean isEmpty() {
        return blocks.isEmpty() && !biomes && tags.isEmpty();
    }

    /** Under the chunk's write lock, so that these packets keep their order with the game's own. */
    void send(Chunk chunk, @Nullable UpdateLightPacket light) {
        List<ServerPacket> packets = new ArrayList<>();
        List<Player> distant = Viewers.distant(chunk);
        if (biomes || blocks.size() > BLOCKS_SENT_SINGLY) {
            chunk.sendChunk();
            distant.forEach(chunk::sendChunk);
        } else if (!blocks.isEmpty()) {
            addBlocks(chunk, packets);
        }
        if (light != null) packets.add(light);
        for (ServerPacket packet : packets) {
            chunk.sendPacketToViewers(packet);
            distant.forEach(player -> player.sendPacket(packet));
        }
    }

    private void addBlocks(Chunk chunk, List<ServerPacket> packets) {
        blocks.entrySet().stream()
                .collect(Collectors.groupingBy(block -> block.getKey().blockY() >> 4))
                .forEach((y, changed) -> packets.add(
                        changed.size() == 1
                                ? new BlockChangePacket(
                                        changed.getFirst().getKey(),
                                        changed.getFirst().getValue())
                                : new MultiBlockChangePacket(
                                        chunk.getChunkX(),
                                        y,
                                        chunk.getChunkZ(),
                                        changed.stream().mapToLong(Shown::pack).toArray())));
        blocks.forEach((position, block) -> {
            if (MinestomVersion.blockEntityType(block) instanceof BlockEntityType type)
                packets.add(new BlockEntityDataPacket(position, type, BlockUtils.extractClientNbt(block)));
        });
    }

    private static long pack(Map.Entry<BlockVec, Block> block) {
        BlockVec at = block.getKey();
        return CoordConversion.encodeSectionBlockChange(
                at.blockX() & 15,
                at.blockY() & 15,
                at.blockZ() & 15,
                block.getValue().stateId());
    }
}
