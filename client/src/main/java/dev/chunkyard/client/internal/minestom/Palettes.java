package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.Hashes;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntFunction;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.palette.Palette;
import org.jspecify.annotations.Nullable;

/** Moves cells between Minestom's palettes and ours. Both pack alike, so the words are mostly copied as they are. */
public final class Palettes {
    /** Minestom's own biome palette keeps six bits of an id once a section has more than eight biomes. */
    private static final int WIDE_BIOME_BITS = 16;

    private Palettes() {}

    static void fill(Section target, SectionData stored, Biomes biomes) {
        fill(target.blockPalette(), stored.blocks(), Blocks::id);
        fill(target.biomePalette(), stored.biomes(), biomes::id);
    }

    static <T> void fill(Palette target, Paletted<T> cells, ToIntFunction<T> id) {
        if (cells.bits() == 0) {
            target.fill(id.applyAsInt(cells.palette().getFirst()));
            return;
        }
        int[] ids = new int[cells.palette().size()];
        for (int i = 0; i < ids.length; i++)
            ids[i] = id.applyAsInt(cells.palette().get(i));
        if (cells.bits() != Paletted.bitsFor(cells.cells(), ids.length) || hasDuplicates(ids)) {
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

    /** Reads one kind of palette of a chunk's sections. Uniform ones with the same id in a row share one value. */
    static final class Reader<T> {
        private final IntFunction<T> value;
        private @Nullable Paletted<T> uniform;
        private int uniformId;

        Reader(IntFunction<T> value) {
            this.value = value;
        }

        Paletted<T> read(Palette source) {
            if (source.bitsPerEntry() > 0) return Palettes.read(source, value);
            int id = source.get(0, 0, 0);
            if (uniform == null || id != uniformId) uniform = Palettes.read(source, value);
            uniformId = id;
            return uniform;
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
    public static int[] ids(Palette source) {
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

    static int get(Palette palette, int cell) {
        int bits = Integer.numberOfTrailingZeros(palette.dimension());
        int mask = palette.dimension() - 1;
        return palette.get(cell & mask, cell >> (2 * bits), (cell >> bits) & mask);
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
        int perWord = 64 / stored.bits();
        for (int word = 0; word < words.length; word++) {
            if (words[word] == stored.words()[word]) continue;
            for (int cell = word * perWord; cell < Math.min(stored.cells(), (word + 1) * perWord); cell++) {
                if (ids[stored.indexAt(cell)] != get(live, cell)) cells.set(cell);
            }
        }
        return cells;
    }

    /** The cells that hold something other than the stored value. */
    static <T> BitSet differing(Paletted<T> stored, ToIntFunction<T> id, Palette live) {
        int[] ids = stored.palette().stream().mapToInt(id).toArray();
        BitSet cells = new BitSet();
        if (ids.length == 1 && live.bitsPerEntry() == 0 && live.get(0, 0, 0) == ids[0]) return cells;
        Paletted<T> packed = stored.inWords();
        if (packedAlike(packed, ids, live) instanceof long[] words) return differingWords(packed, ids, live, words);
        short[] indices = stored.indices();
        int[] now = ids(live);
        for (int cell = 0; cell < now.length; cell++) {
            if (ids[indices[cell]] != now[cell]) cells.set(cell);
        }
        return cells;
    }

    /** Two spellings of one block, or two placeholders, would confuse Minestom's counts. */
    private static boolean hasDuplicates(int[] ids) {
        // Most pairs differ in their low bits, so that few ids need a search.
        long seen = 0;
        for (int i = 0; i < ids.length; i++) {
            for (int earlier = (seen & (1L << ids[i])) == 0 ? i : 0; earlier < i; earlier++) {
                if (ids[earlier] == ids[i]) return true;
            }
            seen |= 1L << ids[i];
        }
        return false;
    }
}
