package dev.chunkyard.light;

/**
 * The unit of all light work. A strip is 64 consecutive cells of a section, four rows of one layer, and a set of its
 * cells is one {@code long}. A section has 64 strips, so a set of strips is one {@code long} too.
 *
 * <pre>
 * strip = y << 2 | z >> 2        bit = x << 2 | z & 3
 * </pre>
 *
 * <p>That order of bits makes a step along x a plain shift, and {@link #transpose} cheap.
 */
final class Strips {
    static final int COUNT = 64;
    static final int PER_LAYER = 4;
    static final long ALL = -1L;

    /** The cells on each edge of a strip. */
    static final long WEST = 0xFL, EAST = WEST << 60, NORTH = 0x1111_1111_1111_1111L, SOUTH = NORTH << 3;

    private Strips() {}

    static int cell(int strip, int bit) {
        return (strip << 6) | ((bit & 3) << 4) | (bit >> 2);
    }

    static int bit(int cell) {
        return ((cell & 15) << 2) | ((cell >> 4) & 3);
    }

    /** Turns four rows of 16 nibbles into four planes, each with one bit of every nibble. It is its own inverse. */
    static void transpose(long a, long b, long c, long d, long[] to, int at) {
        long ab = ((a >>> 1) ^ b) & 0x5555_5555_5555_5555L;
        long cd = ((c >>> 1) ^ d) & 0x5555_5555_5555_5555L;
        a ^= ab << 1;
        b ^= ab;
        c ^= cd << 1;
        d ^= cd;
        long ac = ((a >>> 2) ^ c) & 0x3333_3333_3333_3333L;
        long bd = ((b >>> 2) ^ d) & 0x3333_3333_3333_3333L;
        to[at] = a ^ (ac << 2);
        to[at + 1] = b ^ (bd << 2);
        to[at + 2] = c ^ ac;
        to[at + 3] = d ^ bd;
    }

    /** The level of one cell, from the four planes that start at {@code at}. */
    static int level(long[] planes, int at, int bit) {
        return (int) (((planes[at] >>> bit) & 1)
                | (((planes[at + 1] >>> bit) & 1) << 1)
                | (((planes[at + 2] >>> bit) & 1) << 2)
                | (((planes[at + 3] >>> bit) & 1) << 3));
    }

    /** The cells whose level is {@code level}. */
    static long equalTo(long[] planes, int at, int level) {
        return ~((planes[at] ^ plane(level, 0))
                | (planes[at + 1] ^ plane(level, 1))
                | (planes[at + 2] ^ plane(level, 2))
                | (planes[at + 3] ^ plane(level, 3)));
    }

    /** The cells whose level is less than {@code level}: those where subtracting it borrows. */
    static long lessThan(long[] planes, int at, int level) {
        long borrow = ~planes[at] & plane(level, 0);
        borrow = borrow(planes[at + 1], plane(level, 1), borrow);
        borrow = borrow(planes[at + 2], plane(level, 2), borrow);
        return borrow(planes[at + 3], plane(level, 3), borrow);
    }

    static void set(long[] planes, int at, long cells, int level) {
        planes[at] ^= (planes[at] ^ plane(level, 0)) & cells;
        planes[at + 1] ^= (planes[at + 1] ^ plane(level, 1)) & cells;
        planes[at + 2] ^= (planes[at + 2] ^ plane(level, 2)) & cells;
        planes[at + 3] ^= (planes[at + 3] ^ plane(level, 3)) & cells;
    }

    private static long borrow(long from, long taken, long borrow) {
        return (~from & (taken | borrow)) | (taken & borrow);
    }

    private static long plane(int level, int index) {
        return -(long) ((level >> index) & 1);
    }
}
