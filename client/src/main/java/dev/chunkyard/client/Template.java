package dev.chunkyard.client;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import java.util.Map;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;

/** One version of a world, held whole and compressed, as the loader of any number of instances. It saves nothing. */
record Template(Target target, long revision, Map<ChunkPos, Fetched> chunks, CompoundBinaryTag tags, Biomes biomes)
        implements ChunkLoader {
    @Override
    public void loadInstance(Instance instance) {
        instance.tagHandler().updateContent(tags);
    }

    @Override
    public @Nullable Chunk loadChunk(Instance instance, int chunkX, int chunkZ) {
        Decoded.Finished stored =
                chunks.get(new ChunkPos(chunkX, chunkZ)) instanceof Fetched fetched ? fetched.decode(target) : null;
        if (stored == null && instance.generator() != null) return null;
        Chunk chunk = instance.getChunkSupplier().createChunk(instance, chunkX, chunkZ);
        if (stored == null) Chunks.lightAsVoid(chunk, target.hasSky());
        else Chunks.fill(chunk, stored, biomes);
        return chunk;
    }

    @Override
    public void saveChunk(Chunk chunk) {}

    @Override
    public boolean supportsParallelLoading() {
        return true;
    }
}
