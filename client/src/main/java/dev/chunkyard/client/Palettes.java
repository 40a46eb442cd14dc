package dev.chunkyard.client;

import dev.chunkyard.format.Hashes;
import dev.chunkyard.format.Paletted;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntFunction;
import net.minestom.server.instance.palette.Palette;

/** Moves cells between Minestom's palettes and ours. Both pack alike, so the words are mostly copied as they are. */
final class Palettes {
    /** Minestom's own biome palette keeps six bits of an id once a section has more than eight biomes. */
    private static final int WIDE_BIOME_BITS = 16;

    private Palettes() {}

    static <T> void fill(Palette target, Paletted<T> cells, ToIntFunction<T> id) {
        int[] ids = new int[cells.palette().size()];
        for (int i = 0; i < ids.length; i++)
            ids[i] = id.applyAsInt(cells.palette().get(i));
        if (ids.length == 1) {
            target.fill(ids[0]);
        } else if (cells.bits() != Paletted.bitsFor(cells.cells(), ids.length) || hasDuplicates(ids)) {
            short[] indices = cells.indices();
            fill(target, pack(cells.cells(), cell -> ids[indices[cell]]), Integer::intValue);
        } else if (cells.cells() == Paletted.BIOMES && cells.bits() > Palette.BIOME_PALETTE_MAX_BITS) {
            Palette wide = Palette.empty(
                    Palette.BIOME_DIMENSION,
                    Palette.BIOME_PALETTE_MIN_BITS,
                    Palette.BIOME_PALETTE_MAX_BITS,
                    WIDE_BIOME_BITS);
            wide.load(ids, cells.words());
            target.copyFrom(wide);
        } else {
            target.load(ids, cells.words());
        }
    }

    static <T> Paletted<T> read(Palette source, IntFunction<T> value) {
        int cells = source.maxSize();
        long[] words = MinestomInternals.words(source);
        if (words == null) return Paletted.uniform(cells, value.apply(source.get(0, 0, 0)));
        IntList ids = MinestomInternals.values(source);
        List<T> palette = new ArrayList<>();
        if (ids != null && Paletted.bitsFor(cells, ids.size()) == source.bitsPerEntry()) {
            ids.forEach((int id) -> palette.add(value.apply(id)));
            return Paletted.packed(cells, palette, words.clone());
        }
        int[] all = ids(source);
        Paletted<Integer> packed = pack(cells, cell -> all[cell]);
        packed.palette().forEach(id -> palette.add(value.apply(id)));
        return Paletted.packed(cells, palette, packed.words());
    }

    /** The id in every cell. */
    static int[] ids(Palette source) {
        int[] ids = new int[source.maxSize()];
        int side = source.dimension();
        source.getAll((x, y, z, id) -> ids[(y * side + z) * side + x] = id);
        return ids;
    }

    /** Changes whenever a cell does, however it was written. */
    static long hash(Palette palette) {
        long[] words = MinestomInternals.words(palette);
        if (words == null) return palette.get(0, 0, 0);
        long hash = Hashes.mix(Hashes.of(words), palette.bitsPerEntry());
        if (MinestomInternals.values(palette) instanceof IntList ids) {
            for (int i = 0; i < ids.size(); i++) hash = Hashes.mix(hash, ids.getInt(i));
        }
        return hash;
    }

    static Paletted<Integer> pack(int cells, IntUnaryOperator id) {
        List<Integer> palette = new ArrayList<>();
        Int2IntOpenHashMap positions = new Int2IntOpenHashMap();
        short[] indices = new short[cells];
        for (int cell = 0; cell < cells; cell++) {
            int value = id.applyAsInt(cell);
            int position = positions.getOrDefault(value, palette.size());
            if (position == palette.size()) {
                palette.add(value);
                positions.put(value, position);
            }
            indices[cell] = (short) position;
        }
        return Paletted.pack(palette, indices);
    }

    /** Two spellings of one block, or two placeholders, would confuse Minestom's counts. */
    private static boolean hasDuplicates(int[] ids) {
        int[] sorted = ids.clone();
        Arrays.sort(sorted);
        for (int i = 1; i < sorted.length; i++) {
            if (sorted[i] == sorted[i - 1]) return true;
        }
        return false;
    }
}
