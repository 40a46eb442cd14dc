package dev.chunkyard.client.internal.live;

import net.minestom.server.instance.block.Block;

/** Minestom's own {@code setBlock}, which waits for the chunk. */
public interface BlockSetter {
    void setBlock(int x, int y, int z, Block block, boolean updates);
}
