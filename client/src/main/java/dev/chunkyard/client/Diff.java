package dev.chunkyard.client;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.Paletted;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.palette.Palette;
import org.jspecify.annotations.Nullable;

/** Finds what the game has changed in a chunk, looking only where its fingerprint differs. Needs the chunk's lock. */
final class Diff {
    private Diff() {}

    static ChunkEdit of(Chunk chunk, ChunkData stored, Fingerprint seen, Fingerprint live, Biomes biomes) {
        ChunkEdit.Builder edit = ChunkEdit.builder();
        Map<Integer, BitSet> entryChanges = new HashMap<>();
        for (int cell : Change.between(seen.entries(), live.entries()).keySet()) {
            entryChanges.computeIfAbsent(cell >> 12, _ -> new BitSet()).set(cell & 4095);
        }
        for (int y = chunk.getMinSection(); y < chunk.getMaxSection(); y++) {
            int index = y - chunk.getMinSection();
            BitSet cells = entryChanges.getOrDefault(y, new BitSet());
            if (seen.sections()[index] != live.sections()[index]) {
                cells.or(differing(
                        stored.section(y).blocks(),
                        Blocks::id,
                        chunk.getSection(y).blockPalette()));
                Palette palette = chunk.getSection(y).biomePalette();
                for (int i : differing(stored.section(y).biomes(), biomes::id, palette).stream()
                        .toArray()) {
                    edit.biome(
                            (y << 6) | i,
                            stored.section(y).biomes().get(i),
                            biomes.name(palette.get(i & 3, i >> 4, (i >> 2) & 3)));
                }
            }
            for (int i = cells.nextSetBit(0); i >= 0; i = cells.nextSetBit(i + 1))
                addBlock(edit, chunk, stored, live, (y << 12) | i);
        }
        Set<String> keys = new TreeSet<>(Tags.changedKeys(seen.tags(), live.tags()));
        keys.removeAll(ChunkData.RESERVED_KEYS);
        Tags.diff(keys, stored.tags(), live.tags(), edit);
        return edit.build();
    }

    private static void addBlock(ChunkEdit.Builder edit, Chunk chunk, ChunkData stored, Fingerprint live, int cell) {
        BlockState before = stored.block(cell);
        int id = Chunks.stateId(chunk, cell);
        // Where only the NBT of a placeholder changed, the block under it stays.
        BlockState after = id == Blocks.id(before) ? before : Blocks.state(id);
        BlockEntity entityBefore = stored.entities().get(cell);
        BlockEntity entityAfter = Chunks.entity(chunk, live, cell);
        if (!after.equals(before) || !Objects.equals(entityBefore, entityAfter))
            edit.block(cell, before, after, entityBefore, entityAfter);
    }

    /** The live words, if an index that the stored cells use means the same in them. Mostly so, since palettes only grow. */
    private static long @Nullable [] packedAlike(Paletted<?> stored, int[] ids, Palette live) {
        if (stored.bits() != live.bitsPerEntry()
                || !(MinestomInternals.values(live) instanceof IntList values)
                || values.size() < ids.length) return null;
        for (int i = 0; i < ids.length; i++) {
            if (values.getInt(i) != ids[i]) return null;
        }
        return MinestomInternals.words(live);
    }

    private static BitSet differingWords(Paletted<?> stored, int[] ids, Palette live, long[] words) {
        BitSet cells = new BitSet();
        int side = live.dimension();
        int perWord = 64 / stored.bits();
        for (int word = 0; word < words.length; word++) {
            if (words[word] == stored.words()[word]) continue;
            for (int cell = word * perWord; cell < Math.min(stored.cells(), (word + 1) * perWord); cell++) {
                if (ids[stored.indexAt(cell)] != live.get(cell % side, cell / (side * side), cell / side % side))
                    cells.set(cell);
            }
        }
        return cells;
    }

    private static <T> BitSet differing(Paletted<T> stored, ToIntFunction<T> id, Palette live) {
        int[] ids = stored.palette().stream().mapToInt(id).toArray();
        BitSet cells = new BitSet();
        if (ids.length == 1 && live.bitsPerEntry() == 0 && live.get(0, 0, 0) == ids[0]) return cells;
        if (packedAlike(stored, ids, live) instanceof long[] words) return differingWords(stored, ids, live, words);
        short[] indices = stored.indices();
        int[] now = Palettes.ids(live);
        for (int cell = 0; cell < now.length; cell++) {
            if (ids[indices[cell]] != now[cell]) cells.set(cell);
        }
        return cells;
    }
}
