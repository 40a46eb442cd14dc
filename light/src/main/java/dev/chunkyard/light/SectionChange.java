package dev.chunkyard.light;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Optics;
import dev.chunkyard.format.Paletted;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The cells of a section that treat light otherwise after an edit. */
final class SectionChange {
    private static final int CHANGED = 0, DARKER = 1, SKY = 2;

    final ChunkPos pos;
    final int section;

    private final long[] masks = new long[Strips.COUNT * 4];
    private long skyStrips;
    private long blockStrips;

    private SectionChange(ChunkPos pos, int section) {
        this.pos = pos;
        this.section = section;
    }

    /** Null if light cannot tell the two apart. */
    @SuppressWarnings("ReferenceEquality")
    static @Nullable SectionChange between(
            ChunkPos pos, int section, Paletted<BlockState> before, Paletted<BlockState> after) {
        if (before == after) return null;
        var change = new SectionChange(pos, section);
        Optics[] was = optics(before);
        Optics[] is = optics(after);
        int shared = Math.min(was.length, is.length);
        Paletted<BlockState> old = before.inWords(), now = after.inWords();
        if (old.bits() == now.bits() && Arrays.equals(was, 0, shared, is, 0, shared)) {
            change.compareUnequalWords(old, was, now, is);
        } else {
            short[] from = before.indices();
            short[] to = after.indices();
            for (int cell = 0; cell < Paletted.BLOCKS; cell++) {
                change.compare(cell, was[from[cell] & 0xFFFF], is[to[cell] & 0xFFFF]);
            }
        }
        return (change.skyStrips | change.blockStrips) == 0 ? null : change;
    }

    long strips(boolean sky) {
        return sky ? skyStrips : blockStrips;
    }

    long changed(boolean sky, int strip) {
        return masks[strip * 4 + (sky ? SKY : 0) + CHANGED];
    }

    /** The changed cells that may give or pass less light than they did. */
    long darker(boolean sky, int strip) {
        return masks[strip * 4 + (sky ? SKY : 0) + DARKER];
    }

    private static Optics[] optics(Paletted<BlockState> blocks) {
        Optics[] optics = new Optics[blocks.palette().size()];
        Arrays.setAll(optics, i -> blocks.palette().get(i).optics());
        return optics;
    }

    private void compareUnequalWords(
            Paletted<BlockState> before, Optics[] was, Paletted<BlockState> after, Optics[] is) {
        long[] from = before.words();
        long[] to = after.words();
        int perWord = 64 / before.bits();
        for (int w = 0; w < from.length; w++) {
            if (from[w] == to[w]) continue;
            for (int cell = w * perWord; cell < Math.min(Paletted.BLOCKS, (w + 1) * perWord); cell++) {
                compare(cell, was[before.indexAt(cell)], is[after.indexAt(cell)]);
            }
        }
    }

    private void compare(int cell, Optics was, Optics is) {
        if (was.id() == is.id()) return;
        int strip = cell >> 6;
        long bit = 1L << Strips.bit(cell);
        boolean reshaped = was.shaped() || is.shaped();
        if (reshaped || was.opacity() != is.opacity()) {
            skyStrips |= 1L << strip;
            mark(strip * 4 + SKY, bit, is.shaped() || is.opacity() > was.opacity());
        }
        int closing = is.opacity() / 15 - was.opacity() / 15;
        if (reshaped || closing != 0 || was.emission() != is.emission()) {
            blockStrips |= 1L << strip;
            mark(strip * 4, bit, is.shaped() || closing > 0 || is.emission() < was.emission());
        }
    }

    private void mark(int at, long bit, boolean darker) {
        masks[at + CHANGED] |= bit;
        if (darker) masks[at + DARKER] |= bit;
    }
}
