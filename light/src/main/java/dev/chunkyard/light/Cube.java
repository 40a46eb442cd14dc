package dev.chunkyard.light;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.Paletted;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One kind of light in one section while it is being computed: its levels as bit planes, and the work that waits there.
 * Work is of two sorts. A <em>seed</em> is a cell that has its level and must pass it on. An <em>offer</em> is a cell
 * beside one that has just been dealt with, to be looked at one level lower. Cubes are pooled.
 */
final class Cube {
    private static final VarHandle ROW = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int STRIP_BYTES = 32;

    final BlockMasks blocks = new BlockMasks();
    /** By face, filled in by the {@link Workspace} when first needed. */
    final @Nullable Cube[] neighbours = new Cube[6];

    @Nullable
    Pillar pillar;

    int section;

    private final long[] planes = new long[Strips.COUNT * 4];
    private final long[] scratch = new long[4];
    private byte[] initial = ChunkLight.DARK;
    private long loadedStrips;
    private long changedStrips;

    private final long[] seeds = new long[Strips.COUNT];
    private final long[] seedStripsByLevel = new long[16];
    /** Offers for odd and for even levels, since a level makes offers for the next while it takes its own. */
    private final long[] offers = new long[Strips.COUNT * 2];

    private long oddOfferStrips;
    private long evenOfferStrips;
    /** The cells whose level an edit or the darkening has put in doubt, and those around them. */
    private final long[] disturbed = new long[Strips.COUNT];

    private long disturbedStrips;

    void reset(@Nullable Pillar pillar, int section, Paletted<BlockState> states, byte[] levels) {
        this.pillar = pillar;
        this.section = section;
        blocks.reset(states);
        initial = levels;
        loadedStrips = 0;
        changedStrips = 0;
        Arrays.fill(neighbours, null);
    }

    /** Forgets any work, which is left only by a run that was given up. */
    void clearWork() {
        Arrays.fill(seeds, 0);
        Arrays.fill(seedStripsByLevel, 0);
        Arrays.fill(offers, 0);
        oddOfferStrips = 0;
        evenOfferStrips = 0;
        if (disturbedStrips != 0) Arrays.fill(disturbed, 0);
        disturbedStrips = 0;
    }

    /** Must come before a strip's levels or block masks are used. */
    void load(int strip) {
        if (((loadedStrips >>> strip) & 1) == 0) unpack(strip);
    }

    private void unpack(int strip) {
        loadedStrips |= 1L << strip;
        blocks.unpack(strip);
        int at = strip * STRIP_BYTES;
        Strips.transpose(row(at), row(at + 8), row(at + 16), row(at + 24), planes, strip * 4);
    }

    private long row(int at) {
        return (long) ROW.get(initial, at);
    }

    int level(int cell) {
        int strip = cell >> 6;
        if (((loadedStrips >>> strip) & 1) == 0) return ChunkLight.level(initial, cell);
        return Strips.level(planes, strip * 4, Strips.bit(cell));
    }

    long cellsAt(int strip, int level) {
        return Strips.equalTo(planes, strip * 4, level);
    }

    long cellsBelow(int strip, int level) {
        return Strips.lessThan(planes, strip * 4, level);
    }

    void set(int strip, long cells, int level) {
        Strips.set(planes, strip * 4, cells, level);
        changedStrips |= 1L << strip;
    }

    boolean isChanged() {
        return changedStrips != 0;
    }

    /** Writes the levels in their stored form. */
    void pack(byte[] levels) {
        System.arraycopy(initial, 0, levels, 0, ChunkLight.SECTION_BYTES);
        for (long strips = changedStrips; strips != 0; strips &= strips - 1) {
            int strip = Long.numberOfTrailingZeros(strips);
            int at = strip * 4;
            Strips.transpose(planes[at], planes[at + 1], planes[at + 2], planes[at + 3], scratch, 0);
            for (int row = 0; row < 4; row++) ROW.set(levels, strip * STRIP_BYTES + row * 8, scratch[row]);
        }
    }

    /** Raises the emitters among these cells to their own level, and makes them seeds. */
    void emit(int strip, long cells) {
        load(strip);
        long left = cells & blocks.emitting(strip);
        if (left != 0) blocks.emissions(strip, left, scratch);
        while (left != 0) {
            int level = Strips.level(scratch, 0, Long.numberOfTrailingZeros(left));
            long emitters = left & Strips.equalTo(scratch, 0, level);
            set(strip, emitters & cellsBelow(strip, level), level);
            seed(strip, emitters, level);
            left &= ~emitters;
        }
    }

    /** Makes seeds of these cells, each at the level that it has. */
    void seed(int strip, long cells) {
        load(strip);
        for (long left = cells; left != 0; ) {
            int level = Strips.level(planes, strip * 4, Long.numberOfTrailingZeros(left));
            seed(strip, cells, level);
            left &= ~cellsAt(strip, level);
        }
    }

    void seed(int strip, long cells, int level) {
        seeds[strip] |= cells;
        seedStripsByLevel[level] |= 1L << strip;
    }

    long seeds(int strip) {
        return seeds[strip];
    }

    long takeSeedStrips(int level) {
        long strips = seedStripsByLevel[level];
        seedStripsByLevel[level] = 0;
        return strips;
    }

    void offer(int strip, long cells, int level) {
        offers[strip * 2 + (level & 1)] |= cells;
        if ((level & 1) == 0) evenOfferStrips |= 1L << strip;
        else oddOfferStrips |= 1L << strip;
    }

    long takeOfferStrips(int level) {
        long strips = (level & 1) == 0 ? evenOfferStrips : oddOfferStrips;
        if ((level & 1) == 0) evenOfferStrips = 0;
        else oddOfferStrips = 0;
        return strips;
    }

    long takeOffers(int strip, int level) {
        long cells = offers[strip * 2 + (level & 1)];
        offers[strip * 2 + (level & 1)] = 0;
        return cells;
    }

    void disturb(int strip, long cells) {
        disturbed[strip] |= cells;
        disturbedStrips |= 1L << strip;
    }

    long disturbedStrips() {
        return disturbedStrips;
    }

    long disturbed(int strip) {
        return disturbed[strip];
    }
}
