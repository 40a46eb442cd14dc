package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Changes to the cells of one section: for each, the value that it started from and the value that it has now. */
public final class CellChanges<T> {
    /** Is shown one cell at a time. */
    public interface CellVisitor<T> {
        void visit(int cell, T before, T after);
    }

    /** Is shown the cells from {@code start} up to {@code end}, which all changed alike. */
    public interface RunVisitor<T> {
        void visit(int start, int end, T before, T after);
    }

    private final List<T> values;
    /** In ascending order; 16 bits each, from the top: first cell, length, value before, value after. */
    private final long[] runs;

    private final int size;

    private CellChanges(List<T> values, long[] runs) {
        this.values = values;
        this.runs = runs;
        int cells = 0;
        for (long run : runs) cells += field(run, 1);
        this.size = cells;
    }

    public static <T> CellChanges<T> none() {
        return new CellChanges<>(List.of(), new long[0]);
    }

    public boolean isEmpty() {
        return size == 0;
    }

    /** The number of cells. */
    public int size() {
        return size;
    }

    public void forEachRun(RunVisitor<T> visitor) {
        for (long run : runs) {
            int start = field(run, 0);
            visitor.visit(start, start + field(run, 1), values.get(field(run, 2)), values.get(field(run, 3)));
        }
    }

    public void forEach(CellVisitor<T> visitor) {
        forEachRun((start, end, before, after) -> {
            for (int cell = start; cell < end; cell++) visitor.visit(cell, before, after);
        });
    }

    public boolean contains(int cell) {
        int run = -Arrays.binarySearch(runs, ((long) (cell + 1) << 48) - 1) - 2;
        return run >= 0 && cell < field(runs[run], 0) + field(runs[run], 1);
    }

    int valueCount() {
        return values.size();
    }

    void write(NbtWriter out, Consumer<T> writeValue) {
        out.i32(values.size());
        values.forEach(writeValue);
        out.longArray(runs);
    }

    static <T> CellChanges<T> read(NbtReader in, int cells, Supplier<T> readValue) {
        List<T> values = new ArrayList<>();
        for (int left = in.count(cells * 2, "palette entries"); left > 0; left--) values.add(readValue.get());
        long[] runs = in.longArray();
        int next = 0;
        for (long run : runs) {
            int start = field(run, 0);
            if (start < next || field(run, 1) == 0 || start + field(run, 1) > cells) {
                throw new FormatException(
                        "the run at cell " + start + " is empty, out of order or outside its section");
            }
            if (Math.max(field(run, 2), field(run, 3)) >= values.size()) {
                throw new FormatException(
                        "the run at cell " + start + " has a palette index outside a palette of " + values.size());
            }
            next = start + field(run, 1);
        }
        return new CellChanges<>(values, runs);
    }

    private static int field(long run, int field) {
        return (int) (run >>> (48 - 16 * field)) & 0xFFFF;
    }

    /** Takes cells in ascending order. */
    static final class Builder<T> {
        private final Map<T, Integer> values = new LinkedHashMap<>();
        private long[] runs = new long[4];
        private int count;
        private int next;
        private @Nullable T lastBefore;
        private @Nullable T lastAfter;

        void add(int cell, T before, T after) {
            if (cell < next) throw new IllegalArgumentException("cell " + cell + " is out of order");
            if (cell == next && before.equals(lastBefore) && after.equals(lastAfter)) {
                runs[count - 1] += 1L << 32;
            } else {
                if (count == runs.length) runs = Arrays.copyOf(runs, count * 2);
                runs[count++] = ((long) cell << 48) | (1L << 32) | (number(before) << 16) | number(after);
                lastBefore = before;
                lastAfter = after;
            }
            next = cell + 1;
        }

        private long number(T value) {
            return values.computeIfAbsent(value, _ -> values.size());
        }

        CellChanges<T> build() {
            return new CellChanges<>(List.copyOf(values.keySet()), Arrays.copyOf(runs, count));
        }
    }
}
