package dev.chunkyard.client.internal.template;

import dev.chunkyard.client.internal.light.ShardLight;
import dev.chunkyard.client.internal.minestom.Biomes;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.minestom.LitChunk;
import dev.chunkyard.client.internal.minestom.Tags;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;

/** A copy of a map as the loader of any number of instances. An unusable chunk is void, and never generated over. */
public record Template(MapCopy copy, CompoundBinaryTag tags, Biomes biomes) implements ChunkLoader {
    Template(MapCopy copy) {
        this(copy, Tags.compound(copy.world().tags()), new Biomes());
    }

    @Override
    public void loadInstance(Instance instance) {
        instance.tagHandler().updateContent(tags);
    }

    @Override
    public @Nullable Chunk loadChunk(Instance instance, int chunkX, int chunkZ) {
        ChunkPos pos = new ChunkPos(chunkX, chunkZ);
        boolean hasSky = copy.world().target().hasSky();
        Fetched fetched = copy.chunk(pos);
        Decoded.Finished stored = fetched.decode(copy.world().target());
        if (stored == null && instance.generator() != null && !copy.unusable().containsKey(pos)) {
            ShardLight.loading(instance, pos, hasSky, null);
            return null;
        }
        Chunk chunk = instance.getChunkSupplier().createChunk(instance, chunkX, chunkZ);
        if (stored == null) Chunks.lightAsVoid(chunk, hasSky);
        LitChunk.Origin origin = stored == null
                ? LitChunk.voidOrigin(chunk)
                : new LitChunk.Origin(
                        Chunks.fill(chunk, stored, biomes).sections(),
                        fetched.blocks(copy.world().target()));
        ShardLight.loading(instance, pos, hasSky, origin);
        return chunk;
    }

    @Override
    public void saveChunk(Chunk chunk) {}

    @Override
    public boolean supportsParallelLoading() {
        return true;
    }
}
