package dev.chunkyard.region;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * The first two sectors of a region file: for each slot a location (first sector in 24 bits, sector count in 8), then
 * for each a time in seconds. Changed only while it is being built.
 */
public final class RegionHeader {
    public static final int SECTOR = 4096;
    public static final int BYTES = 2 * SECTOR;

    private final ByteBuffer bytes;

    /** A copy of the header at the start of {@code image}, with zeros for whatever is missing. */
    public RegionHeader(byte[] image) {
        bytes = ByteBuffer.wrap(Arrays.copyOf(image, BYTES));
    }

    public boolean has(int slot) {
        return bytes.getInt(slot * 4) != 0;
    }

    public boolean isEmpty() {
        return IntStream.range(0, RegionPos.SLOTS).noneMatch(this::has);
    }

    /** Whether the game has removed every chunk. It notes the time of each removal, which tells this from a wiped header. */
    public boolean isEmptied() {
        return isEmpty() && IntStream.range(0, RegionPos.SLOTS).anyMatch(slot -> bytes.getInt(SECTOR + slot * 4) != 0);
    }

    public int firstSector(int slot) {
        return bytes.getInt(slot * 4) >>> 8;
    }

    public int sectorCount(int slot) {
        return bytes.getInt(slot * 4) & 0xFF;
    }

    public void set(int slot, int firstSector, int sectorCount, long epochSecond) {
        bytes.putInt(slot * 4, (firstSector << 8) | sectorCount).putInt(SECTOR + slot * 4, (int) epochSecond);
    }

    /** The header's own sectors and all that it points to, be the pointer sound or not. */
    BitSet usedSectors() {
        BitSet used = new BitSet();
        used.set(0, 2);
        for (int slot = 0; slot < RegionPos.SLOTS; slot++)
            used.set(firstSector(slot), firstSector(slot) + sectorCount(slot));
        return used;
    }

    public byte[] image() {
        return bytes.array().clone();
    }
}
