package dev.chunkyard.format;

import java.util.Arrays;

/**
 * The light of a chunk's sections and of one more above and below, with nothing left implicit. A section's levels are
 * 2,048 bytes in cell order, low nibble first. Immutable: nobody changes the arrays, and versions share them.
 */
public final class ChunkLight {
    public static final int SECTION_BYTES = 2048;

    /** Every section that is all 0 is this very array. */
    @SuppressWarnings("MutablePublicArray")
    public static final byte[] DARK = new byte[SECTION_BYTES];

    /** Every section that is all 15 is this very array. */
    @SuppressWarnings("MutablePublicArray")
    public static final byte[] BRIGHT = bright();

    private final int minSection;
    private final boolean hasSky;
    private final byte[][] sky;
    private final byte[][] block;

    /** Takes over both arrays, which hold one entry for each section from {@code minSection} up. */
    public ChunkLight(int minSection, boolean hasSky, byte[][] sky, byte[][] block) {
        this.minSection = minSection;
        this.hasSky = hasSky;
        this.sky = sky;
        this.block = block;
        for (int i = 0; i < block.length; i++) {
            sky[i] = hasSky ? shared(sky[i]) : DARK;
            block[i] = shared(block[i]);
        }
    }

    public int minSection() {
        return minSection;
    }

    /** The section above the highest. */
    public int endSection() {
        return minSection + block.length;
    }

    public boolean hasSky() {
        return hasSky;
    }

    /** Sky light in any section: open sky above the highest, and dark below the lowest. */
    public byte[] sky(int section) {
        if (section < minSection || !hasSky) return DARK;
        return section < endSection() ? sky[section - minSection] : BRIGHT;
    }

    public byte[] block(int section) {
        return section >= minSection && section < endSection() ? block[section - minSection] : DARK;
    }

    public int skyAt(int cell) {
        return level(sky(cell >> 12), cell & 4095);
    }

    public int blockAt(int cell) {
        return level(block(cell >> 12), cell & 4095);
    }

    public static int level(byte[] section, int index) {
        return (section[index >> 1] >> ((index & 1) << 2)) & 15;
    }

    /** Whether a section is {@link #DARK} or {@link #BRIGHT}. */
    @SuppressWarnings("ReferenceEquality")
    public static boolean isUniform(byte[] section) {
        return section == DARK || section == BRIGHT;
    }

    /** Equal light has an equal hash, by which a shard that reconnects learns whether it missed any. */
    public long hash() {
        long hash = minSection;
        for (int i = 0; i < block.length; i++) hash = Hashes.mix(Hashes.mix(hash, hash(sky[i])), hash(block[i]));
        return hash;
    }

    /** About how much heap it takes. */
    public long heapBytes() {
        long bytes = 0;
        for (int i = 0; i < block.length; i++) {
            bytes += 8 + (isUniform(sky[i]) ? 0 : SECTION_BYTES) + (isUniform(block[i]) ? 0 : SECTION_BYTES);
        }
        return bytes;
    }

    private static long hash(byte[] section) {
        return isUniform(section) ? section[0] : Hashes.of(section, 0, SECTION_BYTES);
    }

    private static byte[] shared(byte[] section) {
        if (isUniform(section)) return section;
        if (Arrays.equals(section, DARK)) return DARK;
        return Arrays.equals(section, BRIGHT) ? BRIGHT : section;
    }

    private static byte[] bright() {
        byte[] levels = new byte[SECTION_BYTES];
        Arrays.fill(levels, (byte) 0xFF);
        return levels;
    }
}
