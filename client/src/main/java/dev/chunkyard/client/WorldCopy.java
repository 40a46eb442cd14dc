package dev.chunkyard.client;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;

/** Moves chunks from one loader to another, a region at a time, so that memory does not grow with the world. */
final class WorldCopy {
    private WorldCopy() {}

    static int run(
            ChunkLoader source, ChunkLoader sink, RegistryKey<DimensionType> type, Point corner, Point opposite) {
        Box area = Box.between(corner.blockX(), 0, corner.blockZ(), opposite.blockX(), 0, opposite.blockZ());
        Instance instance = new InstanceContainer(UUID.randomUUID(), type, source);
        int copied = 0;
        for (int regionZ = area.minZ() >> 9; regionZ <= area.maxZ() >> 9; regionZ++) {
            for (int regionX = area.minX() >> 9; regionX <= area.maxX() >> 9; regionX++) {
                List<Chunk> chunks = new ArrayList<>();
                for (int i = 0; i < 1024; i++) {
                    ChunkPos pos = new ChunkPos(regionX * 32 + i % 32, regionZ * 32 + i / 32);
                    if (area.touches(pos) && source.loadChunk(instance, pos.x(), pos.z()) instanceof Chunk chunk)
                        chunks.add(chunk);
                }
                sink.saveChunks(chunks);
                chunks.forEach(source::unloadChunk);
                chunks.forEach(sink::unloadChunk);
                copied += chunks.size();
            }
        }
        sink.saveInstance(instance);
        return copied;
    }
}
