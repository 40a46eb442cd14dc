package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.ChunkLight;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import net.minestom.server.instance.Chunk;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.network.packet.server.play.data.LightData;
import org.jspecify.annotations.Nullable;

/**
 * New light for some sections of a chunk, by their y.
 *
 * @param hash stands for all of the chunk's light afterwards
 */
public record LightUpdate(SortedMap<Integer, byte[]> sky, SortedMap<Integer, byte[]> block, long hash) {
    /** For every section from {@code min} up to {@code end}. */
    public static LightUpdate whole(ChunkLight light, long hash, int min, int end) {
        LightUpdate update = new LightUpdate(new TreeMap<>(), new TreeMap<>(), hash);
        for (int y = min; y < end; y++) {
            update.sky.put(y, light.sky(y));
            update.block.put(y, light.block(y));
        }
        return update;
    }

    /** That of an absent chunk. */
    public static LightUpdate ofVoid(boolean hasSky, int min, int end) {
        // Light without sections is open sky from its floor up.
        return whole(new ChunkLight(min, hasSky, new byte[0][], new byte[0][]), 0, min, end);
    }

    public LightUpdate then(LightUpdate later) {
        LightUpdate both = new LightUpdate(new TreeMap<>(sky), new TreeMap<>(block), later.hash);
        both.sky.putAll(later.sky);
        both.block.putAll(later.block);
        return both;
    }

    /** Sets the light, and returns the packet that tells of it, if players need one. Needs the write lock. */
    @Nullable
    UpdateLightPacket apply(Chunk chunk) {
        SortedMap<Integer, byte[]> skies = sky.subMap(chunk.getMinSection(), chunk.getMaxSection());
        SortedMap<Integer, byte[]> blocks = block.subMap(chunk.getMinSection(), chunk.getMaxSection());
        skies.forEach((y, levels) -> chunk.getSection(y).setSkyLight(levels));
        blocks.forEach((y, levels) -> chunk.getSection(y).setBlockLight(levels));
        if (!skies.isEmpty() && chunk instanceof SparseLightChunk sparse) skies = sparse.skyUpdate(skies.keySet());
        if (skies.isEmpty() && blocks.isEmpty()) return null;
        return new UpdateLightPacket(
                chunk.getChunkX(),
                chunk.getChunkZ(),
                new LightData(
                        mask(chunk, skies, false),
                        mask(chunk, blocks, false),
                        mask(chunk, skies, true),
                        mask(chunk, blocks, true),
                        lit(skies),
                        lit(blocks)));
    }

    /** Bit 0 is the section below the world. */
    private static BitSet mask(Chunk chunk, Map<Integer, byte[]> sections, boolean dark) {
        BitSet mask = new BitSet();
        sections.forEach((y, levels) -> mask.set(y - chunk.getMinSection() + 1, isDark(levels) == dark));
        return mask;
    }

    private static List<byte[]> lit(Map<Integer, byte[]> sections) {
        return sections.values().stream().filter(levels -> !isDark(levels)).toList();
    }

    private static boolean isDark(byte[] levels) {
        return Arrays.equals(levels, ChunkLight.DARK);
    }
}
