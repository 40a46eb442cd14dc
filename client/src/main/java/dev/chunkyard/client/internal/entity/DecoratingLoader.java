package dev.chunkyard.client.internal.entity;

import java.util.Collection;
import java.util.function.Consumer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;

/** A loader that has each instance that it serves decorated. */
public record DecoratingLoader(ChunkLoader chunks, Consumer<Instance> decorate) implements ChunkLoader {
    @Override
    public void loadInstance(Instance instance) {
        chunks.loadInstance(instance);
    }

    @Override
    public @Nullable Chunk loadChunk(Instance instance, int chunkX, int chunkZ) {
        decorate.accept(instance);
        return chunks.loadChunk(instance, chunkX, chunkZ);
    }

    @Override
    public void saveInstance(Instance instance) {
        chunks.saveInstance(instance);
    }

    @Override
    public void saveChunk(Chunk chunk) {
        chunks.saveChunk(chunk);
    }

    @Override
    public void saveChunks(Collection<Chunk> some) {
        chunks.saveChunks(some);
    }

    @Override
    public void unloadChunk(Chunk chunk) {
        chunks.unloadChunk(chunk);
    }

    @Override
    public boolean supportsParallelLoading() {
        return chunks.supportsParallelLoading();
    }

    @Override
    public boolean supportsParallelSaving() {
        return chunks.supportsParallelSaving();
    }
}
