package dev.chunkyard.format.polar;

import dev.chunkyard.format.FormatException;

/** Palette indices as Polar packs them: from each word's low end, and as narrow as the palette allows. */
final class Indices {
    static final int MAX_BITS = 16;

    private Indices() {}

    /** The number of words tells the width, so that indices which are wider than they need be are read too. */
    static short[] unpack(long[] words, int cells, int paletteSize) {
        int bits = bitsFor(paletteSize);
        while (wordCount(cells, bits) != words.length) {
            if (++bits > MAX_BITS)
                throw new FormatException(words.length + " words of data do not fit a palette of " + paletteSize);
        }
        short[] indices = new short[cells];
        int mask = (1 << bits) - 1;
        int cell = 0;
        for (long word : words) {
            for (int end = Math.min(cells, cell + 64 / bits); cell < end; word >>>= bits) {
                int index = (int) word & mask;
                if (index >= paletteSize)
                    throw new FormatException("palette index " + index + " is outside a palette of " + paletteSize);
                indices[cell++] = (short) index;
            }
        }
        return indices;
    }

    static long[] pack(short[] indices, int paletteSize) {
        int bits = bitsFor(paletteSize);
        long[] words = new long[wordCount(indices.length, bits)];
        for (int w = 0, cell = 0; w < words.length; w++) {
            long word = 0;
            for (int shift = 0; shift + bits <= 64 && cell < indices.length; shift += bits)
                word |= (long) indices[cell++] << shift;
            words[w] = word;
        }
        return words;
    }

    private static int bitsFor(int paletteSize) {
        return 32 - Integer.numberOfLeadingZeros(paletteSize - 1);
    }

    private static int wordCount(int cells, int bits) {
        return Math.ceilDiv(cells, 64 / bits);
    }
}
