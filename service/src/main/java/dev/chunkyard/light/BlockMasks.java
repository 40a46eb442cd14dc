package dev.chunkyard.light;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Optics;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.util.List;

/**
 * How one section's blocks treat light, as sets of cells. A strip is unpacked only when light reaches it.
 *
 * <p>The game's only opacities are 0, 1 and 15. Light therefore either loses one level in a cell or cannot enter it,
 * and opacity 1 matters only to falling sky light.
 */
final class BlockMasks {
    private static final int OPAQUE = 0, DIMMING = 1, SHAPED = 2, EMITTING = 3;

    /** With more emitters than this in a palette, unpacking every strip is cheaper than searching for each. */
    private static final int SEARCHED_EMITTERS = 8;

    private static final int USUAL_PALETTE = 64;

    private final long[] masks = new long[Strips.COUNT * 4];
    /** Four rows of nibbles, between two that take what packed words hold beyond the strip. */
    private final long[] rows = new long[6];

    private Paletted<BlockState> blocks = SectionData.EMPTY.blocks();
    /** For each palette entry, one bit for each mask in the low nibble, and the emission in the high one. */
    private byte[] traits = new byte[USUAL_PALETTE];

    private boolean alike;

    /** Whether sky light falls through every cell. */
    static boolean isClear(Paletted<BlockState> blocks) {
        List<BlockState> palette = blocks.palette();
        for (int i = 0; i < palette.size(); i++) {
            Optics optics = palette.get(i).optics();
            if (optics.opacity() > 0 || optics.shaped()) return false;
        }
        return true;
    }

    /** The strips that may hold an emitter, found without unpacking any. */
    static long stripsWithEmitters(Paletted<BlockState> blocks) {
        List<BlockState> palette = blocks.palette();
        long strips = 0;
        for (int i = 0, searched = 0; i < palette.size() && strips != Strips.ALL; i++) {
            if (palette.get(i).optics().emission() == 0) continue;
            strips |= blocks.bits() == 0 || searched == SEARCHED_EMITTERS ? Strips.ALL : stripsWith(blocks, i);
            searched++;
        }
        return strips;
    }

    /** Tests a whole packed word at once: subtracting 1 from every field borrows only if one of them is 0. */
    private static long stripsWith(Paletted<BlockState> blocks, int index) {
        int bits = blocks.bits();
        int perWord = 64 / bits;
        long ones = 0;
        for (int i = 0; i < perWord; i++) ones |= 1L << (i * bits);
        long wanted = ones * index;
        long tops = ones << (bits - 1);
        long[] words = blocks.words();
        long strips = 0;
        for (int w = 0; w < words.length; w++) {
            long difference = words[w] ^ wanted;
            if (((difference - ones) & ~difference & tops) == 0) continue;
            strips |= (1L << ((w * perWord) >> 6)) | (1L << (Math.min(4095, (w + 1) * perWord - 1) >> 6));
        }
        return strips;
    }

    void reset(Paletted<BlockState> blocks) {
        this.blocks = blocks;
        int size = Math.max(USUAL_PALETTE, 1 << blocks.bits());
        if (traits.length != size) traits = new byte[size];
        List<BlockState> palette = blocks.palette();
        int differences = 0;
        for (int i = 0; i < palette.size(); i++) {
            traits[i] = traits(palette.get(i).optics());
            differences |= traits[i] ^ traits[0];
        }
        alike = differences == 0;
    }

    private static byte traits(Optics optics) {
        return (byte) ((optics.opacity() == 15 ? 1 << OPAQUE : 0)
                | (optics.opacity() > 0 ? 1 << DIMMING : 0)
                | (optics.shaped() ? 1 << SHAPED : 0)
                | (optics.emission() > 0 ? 1 << EMITTING : 0)
                | (optics.emission() << 4));
    }

    /** Must come before a strip's masks are read. */
    void unpack(int strip) {
        unpack(strip, 0, masks, strip * 4);
    }

    long opaque(int strip) {
        return masks[strip * 4 + OPAQUE];
    }

    /** The cells that sky light cannot fall into for free. */
    long dimming(int strip) {
        return masks[strip * 4 + DIMMING];
    }

    long shaped(int strip) {
        return masks[strip * 4 + SHAPED];
    }

    long emitting(int strip) {
        return masks[strip * 4 + EMITTING];
    }

    /** Writes the four planes of a strip's emission levels. */
    void emissions(int strip, long[] planes) {
        unpack(strip, 4, planes, 0);
    }

    Optics optics(int cell) {
        return blocks.get(cell).optics();
    }

    private void unpack(int strip, int nibbleShift, long[] planes, int at) {
        if (alike) {
            Strips.set(planes, at, Strips.ALL, traits[0] >> nibbleShift);
            return;
        }
        // A constant width lets the compiler unroll the usual cases.
        switch (blocks.bits()) {
            case 4 -> fillRows(strip, 4, nibbleShift);
            case 5 -> fillRows(strip, 5, nibbleShift);
            default -> fillRows(strip, blocks.bits(), nibbleShift);
        }
        Strips.transpose(rows[1], rows[2], rows[3], rows[4], planes, at);
    }

    private void fillRows(int strip, int bits, int nibbleShift) {
        long[] words = blocks.words();
        int perWord = 64 / bits;
        int first = strip * 64;
        rows[1] = rows[2] = rows[3] = rows[4] = 0;
        for (int w = first / perWord; w * perWord < first + 64; w++) {
            long nibbles = nibbles(words[w], bits, nibbleShift);
            int position = 64 + (w * perWord - first) * 4;
            rows[position >> 6] |= nibbles << position;
            rows[(position >> 6) + 1] |= nibbles >>> 1 >>> ~position;
        }
    }

    private long nibbles(long word, int bits, int nibbleShift) {
        byte[] table = traits;
        int mask = ((1 << bits) - 1) & (table.length - 1);
        long nibbles = 0;
        for (int i = 0; i < 64 / bits; i++) {
            nibbles |= (long) ((table[(int) (word >>> (i * bits)) & mask] >> nibbleShift) & 15) << (i * 4);
        }
        return nibbles;
    }
}
