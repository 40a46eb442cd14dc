package dev.chunkyard.light;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Optics;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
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
    private static final int FEW_CELLS = 8;
    private static final VarHandle EIGHT = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final long[] masks = new long[Strips.COUNT * 4];
    /** Four rows of nibbles, between two that take what packed words hold beyond the strip. */
    private final long[] rows = new long[6];

    private Paletted<BlockState> blocks = SectionData.EMPTY.blocks();
    /** For each palette entry, one bit for each mask in the low nibble, and the emission in the high one. */
    private byte[] traits = new byte[USUAL_PALETTE];

    /** For palettes of up to 32, the mask bits of two cells by their two indices, which halves the look-ups. */
    private final byte[] pairs = new byte[1024];

    private boolean paired;
    private boolean alike;
    /** The level of all emitters in the palette, or 0 if there are several. */
    private int onlyEmission;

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
        int emissions = 0;
        for (int i = 0; i < palette.size(); i++) {
            traits[i] = traits(palette.get(i).optics());
            differences |= traits[i] ^ traits[0];
            emissions |= 1 << ((traits[i] >> 4) & 15);
        }
        alike = differences == 0;
        paired = false;
        emissions &= ~1;
        onlyEmission = Integer.bitCount(emissions) == 1 ? Integer.numberOfTrailingZeros(emissions) : 0;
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
        int bits = blocks.bits();
        if (alike || bits > 5) {
            unpackByCell(strip, 0, masks, strip * 4);
            return;
        }
        if (!paired) pair(bits);
        long[] words = blocks.words();
        int at = strip * 4;
        if (bits == 4) {
            Strips.transpose(
                    sixteen(words[at]),
                    sixteen(words[at + 1]),
                    sixteen(words[at + 2]),
                    sixteen(words[at + 3]),
                    masks,
                    at);
            return;
        }
        // Three strips fill 16 words of 12 cells, so a strip starts 0, 4 or 8 cells into its first word.
        int first = strip * 16 / 3;
        int skip = strip % 3 * 16;
        long w1 = twelve(words[first + 1]), w2 = twelve(words[first + 2]), w5 = twelve(words[first + 5]);
        long a = twelve(words[first]) | (w1 << 48);
        long b = (w1 >>> 16) | (w2 << 32);
        long c = (w2 >>> 32) | (twelve(words[first + 3]) << 16);
        long d = twelve(words[first + 4]) | (w5 << 48);
        Strips.transpose(shift(a, b, skip), shift(b, c, skip), shift(c, d, skip), shift(d, w5 >>> 16, skip), masks, at);
    }

    private static long shift(long low, long high, int bits) {
        return (low >>> bits) | (high << 1 << ~bits);
    }

    private void pair(int bits) {
        paired = true;
        int size = blocks.palette().size();
        for (int first = 0; first < size; first += 8) {
            long firsts = (long) EIGHT.get(traits, first) & 0x0F0F_0F0F_0F0F_0F0FL;
            for (int second = 0; second < size; second++) {
                EIGHT.set(pairs, (second << bits) + first, firsts | ((traits[second] & 15) * 0x1010_1010_1010_1010L));
            }
        }
    }

    /** The nibbles of the 16 cells in a word of 4-bit indices. */
    private long sixteen(long word) {
        long nibbles = 0;
        for (int i = 0; i < 8; i++) nibbles |= (pairs[(int) (word >>> (i * 8)) & 0xFF] & 0xFFL) << (i * 8);
        return nibbles;
    }

    /** The nibbles of the 12 cells in a word of 5-bit indices. */
    private long twelve(long word) {
        long nibbles = 0;
        for (int i = 0; i < 6; i++) nibbles |= (pairs[(int) (word >>> (i * 10)) & 0x3FF] & 0xFFL) << (i * 8);
        return nibbles;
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

    /** Writes four planes that hold the level of each of these emitters. */
    void emissions(int strip, long emitters, long[] planes) {
        if (onlyEmission > 0) {
            Strips.set(planes, 0, emitters, onlyEmission);
        } else if (Long.bitCount(emitters) > FEW_CELLS) {
            unpackByCell(strip, 4, planes, 0);
        } else {
            for (; emitters != 0; emitters &= emitters - 1) {
                int index = blocks.indexAt(Strips.cell(strip, Long.numberOfTrailingZeros(emitters)));
                Strips.set(planes, 0, Long.lowestOneBit(emitters), traits[index] >> 4);
            }
        }
    }

    Optics optics(int cell) {
        return blocks.get(cell).optics();
    }

    private void unpackByCell(int strip, int nibbleShift, long[] planes, int at) {
        if (alike) {
            Strips.set(planes, at, Strips.ALL, traits[0] >> nibbleShift);
            return;
        }
        long[] words = blocks.words();
        int bits = blocks.bits();
        int perWord = 64 / bits;
        int first = strip * 64;
        Arrays.fill(rows, 0);
        for (int w = first / perWord; w * perWord < first + 64; w++) {
            long nibbles = 0;
            long word = words[w];
            for (int i = 0; i < perWord; i++, word >>>= bits) {
                nibbles |= (long) ((traits[(int) word & ((1 << bits) - 1)] >> nibbleShift) & 15) << (i * 4);
            }
            int position = 64 + (w * perWord - first) * 4;
            rows[position >> 6] |= nibbles << position;
            rows[(position >> 6) + 1] |= nibbles >>> 1 >>> ~position;
        }
        Strips.transpose(rows[1], rows[2], rows[3], rows[4], planes, at);
    }
}
