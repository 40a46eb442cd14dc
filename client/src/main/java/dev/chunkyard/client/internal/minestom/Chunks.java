package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.coordinate.Point;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.block.BlockHandler;

/** Turns a stored chunk into a Minestom chunk of any class, and back. */
public final class Chunks {
    private Chunks() {}

    public static ChunkPos pos(Chunk chunk) {
        return new ChunkPos(chunk.getChunkX(), chunk.getChunkZ());
    }

    public static Box box(Point a, Point b) {
        return Box.between(a.blockX(), a.blockY(), a.blockZ(), b.blockX(), b.blockY(), b.blockZ());
    }

    static boolean holds(Chunk chunk, int section) {
        return section >= chunk.getMinSection() && section < chunk.getMaxSection();
    }

    /** Fills a new chunk, and returns its fingerprint from before any handler could change it. */
    public static Fingerprint fill(Chunk chunk, Decoded.Finished stored, Biomes biomes) {
        Furnishings rest = Furnishings.of(stored, chunk.getMinSection(), chunk.getMaxSection());
        chunk.lockWriteLock();
        try {
            int y = chunk.getMinSection();
            for (Section section : chunk.getSections())
                Palettes.fill(section, stored.chunk().section(y++), biomes);
            return rest.putInto(chunk, Fingerprint.hashes(chunk));
        } finally {
            chunk.unlockWriteLock();
        }
    }

    /** A chunk as it is, and the fingerprint to go with that. */
    public record Captured(ChunkData content, Fingerprint print, List<String> problems) {}

    /** Leaves values that cannot be stored out of both, so that a save meets them as edits, and refuses them. */
    public static Captured capture(Chunk chunk, Biomes biomes) {
        List<SectionData> sections = new ArrayList<>();
        Map<Integer, BlockEntity> entities = new TreeMap<>();
        List<String> problems = new ArrayList<>();
        Fingerprint print;
        chunk.lockReadLock();
        try {
            print = Fingerprint.of(chunk);
            Palettes.Reader<BlockState> blockCells = new Palettes.Reader<>(Blocks::state);
            Palettes.Reader<String> biomeCells = new Palettes.Reader<>(biomes::name);
            for (Section section : chunk.getSections())
                sections.add(new SectionData(
                        blockCells.read(section.blockPalette()), biomeCells.read(section.biomePalette())));
            for (int cell : List.copyOf(print.entries().keySet())) {
                try {
                    int id = Palettes.get(chunk.getSection(cell >> 12).blockPalette(), cell & 4095);
                    if (print.entity(cell, id) instanceof BlockEntity entity) entities.put(cell, entity);
                } catch (FormatException e) {
                    problems.add("in the block at " + describe(position(pos(chunk), cell)) + ", " + e.getMessage());
                    print.entries().remove(cell);
                }
            }
        } finally {
            chunk.unlockReadLock();
        }
        Map<String, Nbt> tags = new TreeMap<>();
        for (var tag : print.tags()) {
            try {
                if (!ChunkData.RESERVED_KEYS.contains(tag.getKey()))
                    tags.put(tag.getKey(), Tags.store(tag.getKey(), tag.getValue()));
            } catch (FormatException e) {
                problems.add("in a tag, " + e.getMessage());
                print = print.with(print.tags().remove(tag.getKey()));
            }
        }
        return new Captured(
                ChunkData.of(
                        pos(chunk), MinestomVersion.dataVersion(), chunk.getMinSection(), sections, entities, tags),
                print,
                problems);
    }

    static BlockVec position(ChunkPos chunk, int cell) {
        return new BlockVec(Cells.worldX(chunk, cell), Cells.worldY(cell), Cells.worldZ(chunk, cell));
    }

    static String describe(BlockVec position) {
        return position.blockX() + "," + position.blockY() + "," + position.blockZ();
    }

    /** Tells the handlers that their blocks are there, as a load does. */
    public static void placeHandlers(Chunk chunk) {
        chunk.lockWriteLock();
        try {
            Fingerprint.of(chunk).entries().forEach((cell, block) -> {
                if (block.handler() instanceof BlockHandler handler)
                    handler.onPlace(
                            new BlockHandler.Placement(block, block, chunk.getInstance(), position(pos(chunk), cell)));
            });
        } finally {
            chunk.unlockWriteLock();
        }
    }

    /** What a new chunk of this height holds. */
    public static ChunkData empty(Chunk chunk, Biomes biomes) {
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

    public static void setReadOnly(Chunk chunk) {
        chunk.lockWriteLock();
        try {
            chunk.setReadOnly(true);
        } finally {
            chunk.unlockWriteLock();
        }
    }

    /** Lights a chunk that the server does not have, as if it were open air. */
    public static void lightAsVoid(Chunk chunk, boolean hasSky) {
        if (hasSky) chunk.getSections().forEach(section -> section.setSkyLight(ChunkLight.BRIGHT));
    }
}
