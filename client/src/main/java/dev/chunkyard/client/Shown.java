package dev.chunkyard.client;

import dev.chunkyard.client.internal.minestom.MinestomVersion;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.CoordConversion;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockEntityType;
import net.minestom.server.network.packet.server.play.BlockChangePacket;
import net.minestom.server.network.packet.server.play.BlockEntityDataPacket;
import net.minestom.server.network.packet.server.play.MultiBlockChangePacket;
import net.minestom.server.utils.block.BlockUtils;

/** What an {@link Adoption} changed in a live chunk, which its viewers must be told. */
record Shown(Map<BlockVec, Block> blocks, boolean biomes, Set<String> tags) {
    static final Shown NOTHING = new Shown(Map.of(), false, Set.of());

    /** Beyond this many blocks the whole chunk is the smaller packet. */
    private static final int BLOCKS_SENT_SINGLY = 2048;

    boolean isEmpty() {
        return blocks.isEmpty() && !biomes && tags.isEmpty();
    }

    /** Under the chunk's write lock, so that these packets keep their order with the game's own. */
    void send(Chunk chunk) {
        if (biomes || blocks.size() > BLOCKS_SENT_SINGLY) {
            chunk.sendChunk();
            return;
        }
        blocks.entrySet().stream()
                .collect(Collectors.groupingBy(block -> block.getKey().blockY() >> 4))
                .forEach((y, changed) -> {
                    if (changed.size() == 1)
                        chunk.sendPacketToViewers(new BlockChangePacket(
                                changed.getFirst().getKey(), changed.getFirst().getValue()));
                    else
                        chunk.sendPacketToViewers(new MultiBlockChangePacket(
                                chunk.getChunkX(),
                                y,
                                chunk.getChunkZ(),
                                changed.stream().mapToLong(Shown::pack).toArray()));
                });
        blocks.forEach((position, block) -> {
            if (MinestomVersion.blockEntityType(block) instanceof BlockEntityType type) {
                chunk.sendPacketToViewers(
                        new BlockEntityDataPacket(position, type, BlockUtils.extractClientNbt(block)));
            }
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
