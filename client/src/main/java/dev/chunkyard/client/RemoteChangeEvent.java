package dev.chunkyard.client;

import java.util.Map;
import java.util.Set;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.event.trait.InstanceEvent;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.block.Block;

/**
 * Stored values have been applied to a chunk: another shard's edits, a rollback, or the undoing of a refused edit. A
 * large change comes in several events. No block handler was called. Raised on the
 * instance's tick.
 *
 * @param blocks the new blocks
 * @param biomesChanged whether any biome changed
 * @param tags the keys of the chunk's tags that changed
 */
public record RemoteChangeEvent(
        LiveInstance instance, Chunk chunk, Map<BlockVec, Block> blocks, boolean biomesChanged, Set<String> tags)
        implements InstanceEvent {
    @Override
    public Instance getInstance() {
        return instance;
    }
}
