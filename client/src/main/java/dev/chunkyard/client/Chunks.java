package dev.chunkyard.client;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.client.internal.minestom.MinestomVersion;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Heightmaps;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.block.Block;
import org.jspecify.annotations.Nullable;

/** Turns a stored chunk into a Minestom chunk of any class, and back. */
final class Chunks {
    private Chunks() {}

    static ChunkPos pos(Chunk chunk) {
        return new ChunkPos(chunk.getChunkX(), chunk.getChunkZ());
    }

    static boolean holds(Chunk chunk, int section) {
        return section >= chunk.getMinSection() && section < chunk.getMaxSection();
    }

    /** Fills a new chunk, and returns its fingerprint from before any handler could change it. */
    static Fingerprint fill(Chunk chunk, Decoded.Finished stored, Biomes biomes) {
        ChunkData data = stored.chunk();
        chunk.lockWriteLock();
        try {
            for (int y = chunk.getMinSection(); y < chunk.getMaxSection(); y++) {
                Palettes.fill(
                        chunk.getSection(y).blockPalette(), data.section(y).blocks(), Blocks::id);
                Palettes.fill(
                        chunk.getSection(y).biomePalette(), data.section(y).biomes(), biomes::id);
            }
            if (stored.light() != null) setLight(chunk, stored.light());
            loadHeightmaps(chunk, data);
            CompoundBinaryTag tags = Tags.compound(data.tags());
            if (!tags.isEmpty()) chunk.tagHandler().updateContent(tags);
            Map<Integer, Block> entries = new HashMap<>();
            Fingerprint print = new Fingerprint(Fingerprint.hashes(chunk), entries, tags);
            data.entities().forEach((cell, entity) -> {
                if (!holds(chunk, cell >> 12)) return;
                Block block = Blocks.block(data.block(cell), entity);
                if (MinestomInternals.isEntry(block)) entries.put(cell, block);
                // As AnvilLoader does, this calls the handler's onPlace.
                chunk.setBlock(
                        Cells.worldX(data.pos(), cell), Cells.worldY(cell), Cells.worldZ(data.pos(), cell), block);
            });
            return print;
        } finally {
            chunk.unlockWriteLock();
        }
    }

    /** All that a chunk holds, as of a fingerprint that was taken under the same hold of its lock. */
    static ChunkData capture(Chunk chunk, Fingerprint print, Biomes biomes) {
        List<SectionData> sections = new ArrayList<>();
        for (Section section : chunk.getSections()) {
            sections.add(new SectionData(
                    Palettes.read(section.blockPalette(), Blocks::state),
                    Palettes.read(section.biomePalette(), biomes::name)));
        }
        Map<Integer, BlockEntity> entities = new TreeMap<>();
        for (int cell : print.entries().keySet()) {
            if (entity(chunk, print, cell) instanceof BlockEntity entity) entities.put(cell, entity);
        }
        Map<String, Nbt> tags = new TreeMap<>();
        for (String key : print.tags().keySet()) {
            if (!ChunkData.RESERVED_KEYS.contains(key))
                tags.put(key, Nbt.of(requireNonNull(print.tags().get(key))));
        }
        return ChunkData.of(pos(chunk), MinestomVersion.dataVersion(), chunk.getMinSection(), sections, entities, tags);
    }

    /** What a new chunk of this height holds. */
    static ChunkData empty(Chunk chunk, Biomes biomes) {
        SectionData section =
                new SectionData(SectionData.EMPTY.blocks(), Paletted.uniform(Paletted.BIOMES, biomes.name(0)));
        return ChunkData.of(
                pos(chunk),
                MinestomVersion.dataVersion(),
                chunk.getMinSection(),
                Collections.nCopies(chunk.getMaxSection() - chunk.getMinSection(), section),
                Map.of(),
                Map.of());
    }

    static int stateId(Chunk chunk, int cell) {
        return chunk.getSection(cell >> 12).blockPalette().get(cell & 15, (cell >> 8) & 15, (cell >> 4) & 15);
    }

    /** A cell's block entity. One that a direct write to the palette has left behind does not count. */
    static @Nullable BlockEntity entity(Chunk chunk, Fingerprint print, int cell) {
        Block entry = print.entries().get(cell);
        try {
            return entry != null && entry.stateId() == stateId(chunk, cell) ? Blocks.entity(entry) : null;
        } catch (FormatException e) {
            throw new FormatException(
                    "in the block at " + Cells.worldX(pos(chunk), cell) + "," + Cells.worldY(cell) + ","
                            + Cells.worldZ(pos(chunk), cell) + ", " + e.getMessage(),
                    e);
        }
    }

    static void setReadOnly(Chunk chunk) {
        chunk.lockWriteLock();
        try {
            chunk.setReadOnly(true);
        } finally {
            chunk.unlockWriteLock();
        }
    }

    private static void setLight(Chunk chunk, ChunkLight light) {
        for (int y = chunk.getMinSection(); y < chunk.getMaxSection(); y++) {
            chunk.getSection(y).setSkyLight(light.sky(y));
            chunk.getSection(y).setBlockLight(light.block(y));
        }
    }

    /** Lights a chunk that the server does not have, as if it were open air. */
    static void lightAsVoid(Chunk chunk, boolean hasSky) {
        if (hasSky) chunk.getSections().forEach(section -> section.setSkyLight(ChunkLight.BRIGHT));
    }

    /** Stored heightmaps count from the stored floor, so they serve only an instance of the same height. */
    private static void loadHeightmaps(Chunk chunk, ChunkData data) {
        if (chunk.getMinSection() != data.minSection() || chunk.getMaxSection() != data.endSection()) return;
        int bits = 32 - Integer.numberOfLeadingZeros(data.sections().size() * 16);
        CompoundBinaryTag.Builder maps = CompoundBinaryTag.builder();
        Heightmaps.stored(data).forEach((name, words) -> {
            if (words.length == Math.ceilDiv(256, 64 / bits)) maps.putLongArray(name, words);
        });
        chunk.loadHeightmapsFromNBT(maps.build());
    }
}
