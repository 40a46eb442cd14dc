package dev.chunkyard.client;

import com.google.protobuf.ByteString;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.v1.ChangedLight;
import dev.chunkyard.v1.SectionLevels;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import net.minestom.server.instance.Chunk;
import net.minestom.server.network.packet.server.play.UpdateLightPacket;
import net.minestom.server.network.packet.server.play.data.LightData;

/** New light for some sections of a chunk, by their y. */
record LightUpdate(SortedMap<Integer, byte[]> sky, SortedMap<Integer, byte[]> block) {
    static LightUpdate of(ChangedLight changed) {
        return new LightUpdate(levels(changed.getSkyList()), levels(changed.getBlockList()));
    }

    static LightUpdate whole(ChunkLight light, Chunk chunk) {
        LightUpdate update = new LightUpdate(new TreeMap<>(), new TreeMap<>());
        for (int y = chunk.getMinSection(); y < chunk.getMaxSection(); y++) {
            update.sky.put(y, light.sky(y));
            update.block.put(y, light.block(y));
        }
        return update;
    }

    /** Sets the light and tells the viewers. Needs the chunk's write lock. */
    void apply(Chunk chunk) {
        SortedMap<Integer, byte[]> skies = sky.subMap(chunk.getMinSection(), chunk.getMaxSection());
        SortedMap<Integer, byte[]> blocks = block.subMap(chunk.getMinSection(), chunk.getMaxSection());
        if (skies.isEmpty() && blocks.isEmpty()) return;
        skies.forEach((y, levels) -> chunk.getSection(y).setSkyLight(levels));
        blocks.forEach((y, levels) -> chunk.getSection(y).setBlockLight(levels));
        chunk.invalidate();
        chunk.sendPacketToViewers(new UpdateLightPacket(
                chunk.getChunkX(),
                chunk.getChunkZ(),
                new LightData(
                        mask(chunk, skies, false),
                        mask(chunk, blocks, false),
                        mask(chunk, skies, true),
                        mask(chunk, blocks, true),
                        lit(skies),
                        lit(blocks))));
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

    private static SortedMap<Integer, byte[]> levels(List<SectionLevels> sections) {
        SortedMap<Integer, byte[]> levels = new TreeMap<>();
        for (SectionLevels section : sections) {
            ByteString bytes = section.getLevels();
            levels.put(
                    section.getY(),
                    bytes.size() > 1
                            ? bytes.toByteArray()
                            : bytes.byteAt(0) == 0 ? ChunkLight.DARK : ChunkLight.BRIGHT);
        }
        return levels;
    }
}
