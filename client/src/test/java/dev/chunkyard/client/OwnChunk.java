package dev.chunkyard.client;

import static dev.chunkyard.client.Network.block;
import static dev.chunkyard.client.Network.edit;

import java.util.List;
import java.util.concurrent.locks.Condition;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.DynamicChunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.block.BlockHandler;
import net.minestom.server.instance.heightmap.Heightmap;
import net.minestom.server.network.packet.server.SendablePacket;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.snapshot.ChunkSnapshot;
import net.minestom.server.snapshot.SnapshotUpdater;
import net.minestom.server.world.biome.Biome;

/** A chunk class that does not descend from DynamicChunk. */
final class OwnChunk extends Chunk {
    private final DynamicChunk inner;

    OwnChunk(Instance instance, int x, int z) {
        super(instance, x, z, true);
        inner = new DynamicChunk(instance, x, z);
    }

    @Override
    protected void setBlock(
            int x, int y, int z, Block block, BlockHandler.Placement placement, BlockHandler.Destroy destroy) {
        edit(inner, _ -> inner.setBlock(x, y, z, block));
    }

    @Override
    public Block getBlock(int x, int y, int z, Condition condition) {
        inner.lockReadLock();
        try {
            return inner.getBlock(x, y, z, condition);
        } finally {
            inner.unlockReadLock();
        }
    }

    @Override
    public List<Section> getSections() {
        return inner.getSections();
    }

    @Override
    public Section getSection(int section) {
        return inner.getSection(section);
    }

    @Override
    public Heightmap motionBlockingHeightmap() {
        return inner.motionBlockingHeightmap();
    }

    @Override
    public Heightmap worldSurfaceHeightmap() {
        return inner.worldSurfaceHeightmap();
    }

    @Override
    public void loadHeightmapsFromNBT(CompoundBinaryTag heightmaps) {}

    @Override
    public void tick(long time) {}

    @Override
    public void invalidate() {}

    @Override
    public SendablePacket getFullDataPacket() {
        return inner.getFullDataPacket();
    }

    @Override
    public Chunk copy(Instance instance, int x, int z) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void reset() {
        throw new UnsupportedOperationException();
    }

    @Override
    public RegistryKey<Biome> getBiome(int x, int y, int z) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void setBiome(int x, int y, int z, RegistryKey<Biome> biome) {
        throw new UnsupportedOperationException();
    }

    @Override
    public ChunkSnapshot updateSnapshot(SnapshotUpdater updater) {
        throw new UnsupportedOperationException();
    }
}
