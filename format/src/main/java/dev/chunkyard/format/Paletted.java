package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * The cells of one section, as the game packs them: a palette, and an index into it for each cell. Cell order is y, z,
 * x. Indices fill each word from its low end and never span two words. Every index is within the palette, which may
 * hold unused and equal entries. Immutable: nobody changes the array of words.
 */
public final class Paletted<T> {
    public static final int BLOCKS = 4096;
    public static final int BIOMES = 64;

    private static final long[] NO_WORDS = {};

    private final int cells;
    private final List<T> palette;
    private final int bits;
    private final long[] words;

    private Paletted(int cells, List<T> palette, int bits, long[] words) {
        this.cells = cells;
        this.palette = palette;
        this.bits = bits;
        this.words = words;
    }

    public static <T> Paletted<T> uniform(int cells, T value) {
        return new Paletted<>(cells, List.of(value), 0, NO_WORDS);
    }

    /** Takes packed words as they were stored. Their number tells the width, which some writers make too large. */
    public static <T> Paletted<T> packed(int cells, List<T> palette, long[] words) {
        if (palette.isEmpty()) throw new FormatException("a palette is empty");
        if (palette.size() == 1) return uniform(cells, palette.getFirst());
        for (int bits = bitsFor(cells, palette.size()); bits <= 16; bits++) {
            if (wordCount(cells, bits) != words.length) continue;
            var packed = new Paletted<>(cells, List.copyOf(palette), bits, words);
            packed.checkIndices();
            return packed;
        }
        throw new FormatException(words.length + " words of data do not fit a palette of " + palette.size());
    }

    /** Packs one index for each cell, leaving out the palette entries that no cell uses. */
    public static <T> Paletted<T> pack(List<T> palette, short[] indices) {
        int[] renumbered = new int[palette.size()];
        for (short index : indices) renumbered[index] = 1;
        List<T> used = new ArrayList<>();
        for (int i = 0; i < renumbered.length; i++) {
            if (renumbered[i] == 0) continue;
            renumbered[i] = used.size();
            used.add(palette.get(i));
        }
        if (used.size() == 1) return uniform(indices.length, used.getFirst());
        int bits = bitsFor(indices.length, used.size());
        long[] words = new long[wordCount(indices.length, bits)];
        for (int w = 0, cell = 0; w < words.length; w++) {
            long word = 0;
            for (int shift = 0; shift + bits <= 64 && cell < indices.length; shift += bits) {
                word |= (long) renumbered[indices[cell++]] << shift;
            }
            words[w] = word;
        }
        return new Paletted<>(indices.length, List.copyOf(used), bits, words);
    }

    /** The width that the game uses for a palette of two or more entries. */
    public static int bitsFor(int cells, int paletteSize) {
        return Math.max(cells == BLOCKS ? 4 : 1, 32 - Integer.numberOfLeadingZeros(paletteSize - 1));
    }

    private static int wordCount(int cells, int bits) {
        return Math.ceilDiv(cells, 64 / bits);
    }

    public int cells() {
        return cells;
    }

    public List<T> palette() {
        return palette;
    }

    /** Bits for each index: 0 when the palette has one entry. */
    public int bits() {
        return bits;
    }

    public long[] words() {
        return words;
    }

    public T get(int cell) {
        return palette.get(indexAt(cell));
    }

    public int indexAt(int cell) {
        if (bits == 0) return 0;
        if (bits == 4) return (int) (words[cell >> 4] >>> (cell << 2)) & 15;
        int perWord = 64 / bits;
        return (int) (words[cell / perWord] >>> (cell % perWord * bits)) & ((1 << bits) - 1);
    }

    /** The palette index of every cell. */
    public short[] indices() {
        short[] indices = new short[cells];
        int mask = (1 << bits) - 1;
        int cell = 0;
        for (long word : words) {
            for (int end = Math.min(cells, cell + 64 / bits); cell < end; word >>>= bits) {
                indices[cell++] = (short) (word & mask);
            }
        }
        return indices;
    }

    /** The same cells, with words even if they are all alike, so that they can be compared word by word. Not for storing. */
    public Paletted<T> inWords() {
        if (bits > 0) return this;
        int fewest = bitsFor(cells, 2);
        return new Paletted<>(cells, palette, fewest, new long[wordCount(cells, fewest)]);
    }

    /** These cells, with each changed one set to its new value. */
    public Paletted<T> with(CellChanges<T> changes) {
        if (changes.isEmpty()) return this;
        List<T> grown = new ArrayList<>(palette);
        Map<T, Integer> positions = HashMap.newHashMap(grown.size());
        for (int i = 0; i < grown.size(); i++) positions.putIfAbsent(grown.get(i), i);
        ToIntFunction<T> position = value -> positions.computeIfAbsent(value, _ -> {
            grown.add(value);
            return grown.size() - 1;
        });
        if (changes.size() <= 16) {
            Paletted<T> packed = inWords();
            changes.forEach((_, _, after) -> {
                var _ = position.applyAsInt(after);
            });
            if (grown.size() > 1 && grown.size() <= cells && bitsFor(cells, grown.size()) == packed.bits)
                return packed.patched(changes, grown, position);
        }
        short[] indices = indices();
        changes.forEachRun(
                (start, end, _, after) -> Arrays.fill(indices, start, end, (short) position.applyAsInt(after)));
        return pack(grown, indices);
    }

    private Paletted<T> patched(CellChanges<T> changes, List<T> grown, ToIntFunction<T> position) {
        long[] copy = words.clone();
        int perWord = 64 / bits;
        changes.forEach((cell, _, after) ->
                copy[cell / perWord] ^= (long) (indexAt(cell) ^ position.applyAsInt(after)) << (cell % perWord * bits));
        return new Paletted<>(cells, List.copyOf(grown), bits, copy);
    }

    /**
     * Tests a whole word at a time: adding {@code 2^bits - size} to an index carries out of its field exactly when the
     * index is too large. Even and odd fields go separately, so that each has room for its carry.
     */
    private void checkIndices() {
        long fields = 0, addend = 0, carries = 0;
        for (int shift = 0; shift + bits <= 64; shift += 2 * bits) {
            fields |= ((1L << bits) - 1) << shift;
            addend |= ((1L << bits) - palette.size()) << shift;
            carries |= 1L << (shift + bits);
        }
        long seen = 0;
        for (long word : words) seen |= ((word & fields) + addend) | (((word >>> bits) & fields) + addend);
        if ((seen & carries) == 0) return;
        // The carry may have come from padding, which means nothing.
        for (short index : indices()) {
            if ((index & 0xFFFF) >= palette.size()) {
                throw new FormatException(
                        "palette index " + (index & 0xFFFF) + " is outside a palette of " + palette.size());
            }
        }
    }
}
