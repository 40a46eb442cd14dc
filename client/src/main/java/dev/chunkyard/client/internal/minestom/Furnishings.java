package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Heightmaps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.block.Block;
import net.minestom.server.instance.light.LightCompute;
import org.jspecify.annotations.Nullable;

/** All of a stored chunk but its palettes, ready for any number of the game's chunks of one height. */
@SuppressWarnings("ArrayRecordComponent")
record Furnishings(
        @Nullable ChunkLight light,
        long @Nullable [] motionBlocking,
        long @Nullable [] worldSurface,
        CompoundBinaryTag tags,
        List<Placed> entities) {
    /** The handler is looked up for each chunk, since the game may register it at any time. */
    record Placed(int cell, Block bare, @Nullable String handler, CompoundBinaryTag data) {}

    static Furnishings of(Decoded.Finished stored, int minSection, int endSection) {
        ChunkData data = stored.chunk();
        List<Placed> entities = new ArrayList<>();
        data.entities().forEach((cell, entity) -> {
            if (cell >> 12 >= minSection && cell >> 12 < endSection)
                entities.add(new Placed(cell, Blocks.shown(data.block(cell)), entity.handler(), entity.blockNbt()));
        });
        // Stored heightmaps count from the stored floor, so they serve only an instance of the same height.
        Map<String, long[]> heightmaps =
                minSection == data.minSection() && endSection == data.endSection() ? Heightmaps.stored(data) : Map.of();
        int bits = 32 - Integer.numberOfLeadingZeros((endSection - minSection) * 16);
        return new Furnishings(
                stored.light(),
                ifPacked(heightmaps.get("MOTION_BLOCKING"), bits),
                ifPacked(heightmaps.get("WORLD_SURFACE"), bits),
                Tags.compound(data.tags()),
                entities);
    }

    /** Returns the chunk's fingerprint from before any handler could change it. Needs the write lock. */
    Fingerprint putInto(Chunk chunk, long[] sectionHashes) {
        if (light != null) setLight(chunk, light);
        if (motionBlocking != null) chunk.motionBlockingHeightmap().loadFrom(motionBlocking);
        if (worldSurface != null) chunk.worldSurfaceHeightmap().loadFrom(worldSurface);
        if (!tags.isEmpty()) chunk.tagHandler().updateContent(tags);
        Map<Integer, Block> entries = new HashMap<>();
        for (Placed placed : entities) place(chunk, placed, entries);
        return new Fingerprint(sectionHashes, entries, tags);
    }

    private static void place(Chunk chunk, Placed placed, Map<Integer, Block> entries) {
        ChunkPos pos = new ChunkPos(chunk.getChunkX(), chunk.getChunkZ());
        int cell = placed.cell();
        Block block = Blocks.block(placed.bare(), placed.handler(), placed.data());
        if (MinestomInternals.isEntry(block)) entries.put(cell, block);
        // As AnvilLoader does, this calls the handler's onPlace.
        chunk.setBlock(Cells.worldX(pos, cell), Cells.worldY(cell), Cells.worldZ(pos, cell), block);
    }

    private static void setLight(Chunk chunk, ChunkLight light) {
        int y = chunk.getMinSection();
        for (Section section : chunk.getSections()) {
            section.setSkyLight(known(light.sky(y)));
            section.setBlockLight(known(light.block(y++)));
        }
    }

    /** Minestom knows its own uniform arrays without reading them. */
    private static byte[] known(byte[] levels) {
        if (!ChunkLight.isUniform(levels)) return levels;
        return levels[0] == 0 ? LightCompute.EMPTY_CONTENT : LightCompute.CONTENT_FULLY_LIT;
    }

    private static long @Nullable [] ifPacked(long @Nullable [] words, int bits) {
        return words != null && words.length == Math.ceilDiv(256, 64 / bits) ? words : null;
    }
}
