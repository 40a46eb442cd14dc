package dev.chunkyard.bench;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Paletted;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.LightingChunk;
import net.minestom.server.instance.block.Block;
import net.minestom.server.world.DimensionType;

/** The peer of {@link LightBenchmark}: the same blocks in an instance of {@link LightingChunk}s. */
final class MinestomLight implements AutoCloseable {
    private final InstanceContainer instance;
    private final Method relightSection;

    MinestomLight(Collection<ChunkData> chunks, boolean hasSky) throws NoSuchMethodException {
        instance = MinecraftServer.getInstanceManager()
                .createInstanceContainer(
                        hasSky ? DimensionType.OVERWORLD : DimensionType.THE_NETHER, ChunkLoader.noop());
        instance.setChunkSupplier(LightingChunk::new);
        Map<BlockState, Integer> ids = new HashMap<>();
        for (ChunkData data : chunks) {
            Chunk chunk = instance.loadChunk(data.pos().x(), data.pos().z()).join();
            for (int section = chunk.getMinSection(); section < chunk.getMaxSection(); section++) {
                Paletted<BlockState> blocks = data.section(section).blocks();
                int[] states = blocks.palette().stream()
                        .mapToInt(state -> ids.computeIfAbsent(state, MinestomLight::stateId))
                        .toArray();
                var palette = chunk.getSection(section).blockPalette();
                if (states.length == 1) palette.fill(states[0]);
                else palette.setAll((x, y, z) -> states[blocks.indexAt(Cells.block(x, y, z))]);
            }
        }
        relightSection = LightingChunk.class.getDeclaredMethod(
                "relightSection", Instance.class, int.class, int.class, int.class);
        relightSection.setAccessible(true);
    }

    private static int stateId(BlockState state) {
        return Objects.requireNonNullElse(Block.fromState(state.toString()), Block.STONE)
                .stateId();
    }

    void relightAll() {
        LightingChunk.relight(instance, instance.getChunks());
    }

    void set(ChunkPos pos, int cell, Block block) {
        instance.setBlock(Cells.worldX(pos, cell), Cells.worldY(cell), Cells.worldZ(pos, cell), block, false);
    }

    /** The public way to relight after an edit. */
    void relightChunk(ChunkPos pos) {
        LightingChunk.relight(instance, List.of(requireNonNull(instance.getChunk(pos.x(), pos.z()))));
    }

    /** The least that Minestom does after an edit, when it next builds a packet: the sections that it invalidated. */
    void relightInvalidated(ChunkPos pos, int cell) {
        try {
            relightSection.invoke(null, instance, pos.x(), cell >> 12, pos.z());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("LightingChunk.relightSection failed", e);
        }
    }

    @Override
    public void close() {
        MinecraftServer.getInstanceManager().unregisterInstance(instance);
    }
}
