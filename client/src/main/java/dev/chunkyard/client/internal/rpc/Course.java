package dev.chunkyard.client.internal.rpc;

import dev.chunkyard.format.ChunkPos;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntLinkedOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Guesses where a run of loads goes next. A scan and a walking player both load row after row, so it follows a row to its end,
 * and then expects more like it. Rows may lie along either axis: {@code u} counts along them, and {@code v} across. Not thread-safe.
 */
final class Course {
    static final int MOST_CHUNKS = 256;

    private static final int SHORTEST_ROW = 3;
    private static final int LONGEST_ROW = 100;
    private static final int MOST_ROWS = 8;
    private static final int MARGIN = 4;
    private static final int LINE = 48;

    private ChunkPos last;
    private boolean alongX;

    /** The directions along the rows and from one to the next, each 0 while it is unknown. */
    private int du;

    private int dv;

    /** The places in this row so far, and in the one before. Neither grows beyond {@link #LONGEST_ROW}. */
    private IntList row = new IntArrayList();

    private IntList lastRow = IntList.of();

    Course(ChunkPos start) {
        last = start;
    }

    void step(ChunkPos pos) {
        int along = u(pos) - u(last), across = v(pos) - v(last);
        if (du != 0 && across == 0) {
            if (along != 0) du = Integer.signum(along);
        } else if (Math.abs(across) == 1 && row.size() >= SHORTEST_ROW) {
            dv = across;
            lastRow = row;
            row = new IntArrayList();
        } else {
            alongX = pos.z() == last.z();
            du = Math.abs(along) + Math.abs(across) == 1 ? u(pos) - u(last) : 0;
            dv = 0;
            row.clear();
            row.add(u(last));
        }
        if (row.size() < LONGEST_ROW) row.add(u(pos));
        last = pos;
    }

    /** What to fetch so that the next loads need not wait. Mostly nothing, and never over {@link #MOST_CHUNKS}. */
    List<ChunkPos> wanted(Set<ChunkPos> held) {
        // One step sideways may as well be a turn.
        if (row.size() < (dv == 0 ? SHORTEST_ROW : 2)) return List.of();
        return dv != 0 && lastRow.size() < LONGEST_ROW ? nextRows(held) : restOfRow(held);
    }

    /** Asks again when half of the rows are left. */
    private List<ChunkPos> nextRows(Set<ChunkPos> held) {
        int rows = Math.min(MOST_ROWS, MOST_CHUNKS / (lastRow.size() + 2 * MARGIN));
        int ahead = 0;
        while (held.contains(at(u(last), v(last) + dv * ahead))) {
            if (++ahead > rows / 2) return List.of();
        }
        IntSet places = new IntLinkedOpenHashSet();
        // A row that has outgrown the guess may go on for long.
        if (ahead == 0) addLine(places, u(last), LINE / 4);
        for (IntList known : List.of(row, lastRow))
            known.forEach((int u) -> addLine(places, u - du * MARGIN, 2 * MARGIN));
        return missing(places, v(last) + dv * ahead, dv, rows, held);
    }

    /** With the rows on both sides, since the next may be either. */
    private List<ChunkPos> restOfRow(Set<ChunkPos> held) {
        int start = held.contains(last) ? u(last) + du * LINE / 3 : u(last) - du * MARGIN;
        if (held.contains(last) && held.contains(at(start, v(last)))) return List.of();
        IntSet places = new IntLinkedOpenHashSet();
        addLine(places, start, LINE);
        return missing(places, v(last) - 1, 1, 3, held);
    }

    private void addLine(IntSet places, int start, int length) {
        for (int i = 0; i <= length; i++) places.add(start + du * i);
    }

    private List<ChunkPos> missing(IntSet places, int v, int step, int rows, Set<ChunkPos> held) {
        List<ChunkPos> chunks = new ArrayList<>();
        int[] along = places.toIntArray();
        for (int i = 0; i < rows * along.length && chunks.size() < MOST_CHUNKS; i++) {
            ChunkPos pos = at(along[i % along.length], v + step * (i / along.length));
            if (!held.contains(pos)) chunks.add(pos);
        }
        return chunks;
    }

    private int u(ChunkPos pos) {
        return alongX ? pos.x() : pos.z();
    }

    private int v(ChunkPos pos) {
        return alongX ? pos.z() : pos.x();
    }

    private ChunkPos at(int u, int v) {
        return alongX ? new ChunkPos(u, v) : new ChunkPos(v, u);
    }
}
