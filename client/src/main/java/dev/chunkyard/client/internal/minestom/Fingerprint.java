package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.Hashes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.block.Block;
import org.jspecify.annotations.Nullable;

/**
 * Enough of a live chunk to tell cheaply where it has changed since. The entries and tags are the game's own immutable
 * objects, so they cost little heap.
 *
 * @param sections a hash of each section's blocks and biomes
 * @param entries the blocks with a handler, NBT or block entity, by block cell
 */
@SuppressWarnings("ArrayRecordComponent")
public record Fingerprint(long[] sections, Map<Integer, Block> entries, CompoundBinaryTag tags) {
    /** A hash that stands for "compare this section cell by cell". */
    static final long UNSURE = 0;

    /** Needs the chunk's lock. */
    static Fingerprint of(Chunk chunk) {
        Map<Integer, Block> entries = new HashMap<>();
        MinestomInternals.forEachEntry(chunk, (block, cell) -> entries.put(cell, block));
        return new Fingerprint(hashes(chunk), entries, chunk.tagHandler().asCompound());
    }

    /** Of a chunk without entries or tags, whose sections have not been looked at. */
    public static Fingerprint unsure(Chunk chunk) {
        return new Fingerprint(new long[chunk.getSections().size()], new HashMap<>(), CompoundBinaryTag.empty());
    }

    static long[] hashes(Chunk chunk) {
        List<Section> sections = chunk.getSections();
        long[] hashes = new long[sections.size()];
        Arrays.setAll(hashes, i -> hash(sections.get(i)));
        return hashes;
    }

    static long hash(Section section) {
        return Hashes.mix(Hashes.mix(1, Palettes.hash(section.blockPalette())), Palettes.hash(section.biomePalette()))
                | 1;
    }

    Fingerprint with(CompoundBinaryTag otherTags) {
        return new Fingerprint(sections, entries, otherTags);
    }

    /** The block entity of a cell with this state. One that a direct write to the palette has left behind does not count. */
    @Nullable
    BlockEntity entity(int cell, int stateId) {
        return !entries.isEmpty() && entries.get(cell) instanceof Block entry && entry.stateId() == stateId
                ? Blocks.entity(entry)
                : null;
    }

    boolean matches(Fingerprint other) {
        return Arrays.equals(sections, other.sections) && entries.equals(other.entries) && tags.equals(other.tags);
    }

    /** Whether the chunk's fingerprint would match this one, without making it. Needs the chunk's lock. */
    boolean matches(Chunk chunk) {
        List<Section> live = chunk.getSections();
        for (int i = 0; i < sections.length; i++) {
            if (sections[i] != hash(live.get(i))) return false;
        }
        int[] found = {0, 0};
        MinestomInternals.forEachEntry(chunk, (block, cell) -> found[block.equals(entries.get(cell)) ? 0 : 1]++);
        return found[0] == entries.size()
                && found[1] == 0
                && tags.equals(chunk.tagHandler().asCompound());
    }
}
