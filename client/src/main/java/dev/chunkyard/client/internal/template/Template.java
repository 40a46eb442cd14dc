package dev.chunkyard.client.internal.template;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.internal.light.ShardLight;
import dev.chunkyard.client.internal.minestom.Biomes;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.minestom.LitChunk;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Nbt;
import java.util.Map;
import java.util.Set;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;

/**
 * One version of a world, held whole and compressed, as the loader of any number of instances. It saves nothing.
 *
 * @param unusable the chunks that are damaged or too old. They are shown as void, and never generated over
 */
record Template(
        WorldCalls.Description world,
        Map<ChunkPos, Fetched> chunks,
        Set<ChunkPos> unusable,
        CompoundBinaryTag tags,
        Biomes biomes)
        implements ChunkLoader {
    @Override
    public void loadInstance(Instance instance) {
        instance.tagHandler().updateContent(tags);
    }

    @Override
    public @Nullable Chunk loadChunk(Instance instance, int chunkX, int chunkZ) {
        ChunkPos pos = new ChunkPos(chunkX, chunkZ);
        boolean hasSky = world.target().hasSky();
        Decoded.Finished stored = chunks.get(pos) instanceof Fetched fetched ? fetched.decode(world.target()) : null;
        if (stored == null && instance.generator() != null && !unusable.contains(pos)) {
            ShardLight.loading(instance, pos, hasSky, null);
            return null;
        }
        Chunk chunk = instance.getChunkSupplier().createChunk(instance, chunkX, chunkZ);
        if (stored == null) Chunks.lightAsVoid(chunk, hasSky);
        LitChunk.Origin origin = stored == null
                ? LitChunk.voidOrigin(chunk)
                : new LitChunk.Origin(
                        Chunks.fill(chunk, stored, biomes).sections(),
                        requireNonNull(chunks.get(pos)).blocks(world.target()));
        ShardLight.loading(instance, pos, hasSky, origin);
        return chunk;
    }

    @Override
    public void saveChunk(Chunk chunk) {}

    @Override
    public boolean supportsParallelLoading() {
        return true;
    }

    int kibibytes() {
        long bytes = 4096 + world.tags().values().stream().mapToLong(Nbt::bytes).sum();
        for (Fetched chunk : chunks.values())
            bytes += 150 + requireNonNull(chunk.payload()).bytes().length;
        return (int) (bytes >> 10);
    }
}
