package dev.chunkyard.testkit;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Optics;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The game's light rule as a plain flood fill, one cell at a time. The server's engine must agree with it. */
public final class ReferenceLight {
    /** The step behind each face, in the order of {@link Optics#WEST} and the rest. */
    private static final int[] DX = {-1, 1, 0, 0, 0, 0}, DY = {0, 0, -1, 1, 0, 0}, DZ = {0, 0, 0, 0, -1, 1};

    /** A chunk, padded with air to the height of the whole world. */
    private static final class Column {
        final Optics[] optics;
        final byte[] levels;
        final @Nullable Column[] neighbours = new Column[6];

        Column(ChunkData chunk, int minSection, int endSection) {
            optics = new Optics[(endSection - minSection) * 4096];
            levels = new byte[optics.length];
            for (int i = 0; i < optics.length; i++)
                optics[i] = chunk.block(minSection * 4096 + i).optics();
        }
    }

    private record Cell(Column column, int index) {}

    private ReferenceLight() {}

    /** The light of every chunk. A chunk that is not in the map gives no light and passes none. */
    public static Map<ChunkPos, ChunkLight> compute(Map<ChunkPos, ChunkData> world, boolean hasSky) {
        int min = world.values().stream().mapToInt(ChunkData::minSection).min().orElse(0) - 1;
        int end = world.values().stream().mapToInt(ChunkData::endSection).max().orElse(0) + 1;
        Map<ChunkPos, Column> columns = new HashMap<>();
        world.forEach((pos, chunk) -> columns.put(pos, new Column(chunk, min, end)));
        columns.forEach((pos, column) -> {
            for (int face = 0; face < 6; face++) column.neighbours[face] = columns.get(pos.offset(DX[face], DZ[face]));
        });

        Map<ChunkPos, ChunkLight> light = new HashMap<>();
        Map<Column, byte[]> sky = new HashMap<>();
        if (hasSky) fill(columns.values(), true);
        columns.values().forEach(column -> sky.put(column, column.levels.clone()));
        fill(columns.values(), false);
        world.forEach((pos, chunk) -> {
            Column column = Objects.requireNonNull(columns.get(pos));
            int first = chunk.minSection() - 1;
            int count = chunk.sections().size() + 2;
            byte[][] skyLevels = pack(Objects.requireNonNull(sky.get(column)), first - min, count);
            light.put(pos, new ChunkLight(first, hasSky, skyLevels, pack(column.levels, first - min, count)));
        });
        return light;
    }

    /** What a cell gets from a neighbour at {@code level}, whose light leaves it through {@code face}. */
    public static int passed(int level, Optics from, int face, Optics to, boolean sky) {
        if (from.seals(face, to)) return 0;
        if (sky && level == 15 && face == Optics.DOWN && to.opacity() == 0) return 15;
        return Math.max(0, level - Math.max(1, to.opacity()));
    }

    private static void fill(Iterable<Column> columns, boolean sky) {
        Queue<Cell> queue = new ArrayDeque<>();
        for (Column column : columns) {
            for (int i = 0; i < column.levels.length; i++) {
                int fromSky = i >= column.levels.length - 256 ? 15 : 0;
                column.levels[i] = (byte) (sky ? fromSky : column.optics[i].emission());
                if (column.levels[i] > 0) queue.add(new Cell(column, i));
            }
        }
        for (Cell cell; (cell = queue.poll()) != null; ) {
            for (int face = 0; face < 6; face++) spread(cell.column(), cell.index(), face, sky, queue);
        }
    }

    private static void spread(Column from, int index, int face, boolean sky, Queue<Cell> queue) {
        int x = (index & 15) + DX[face];
        int y = (index >> 8) + DY[face];
        int z = ((index >> 4) & 15) + DZ[face];
        Column to = x < 0 || x > 15 || z < 0 || z > 15 ? from.neighbours[face] : from;
        int next = y * 256 + (z & 15) * 16 + (x & 15);
        if (to == null || next < 0 || next >= to.levels.length) return;
        int level = passed(from.levels[index], from.optics[index], face, to.optics[next], sky);
        if (level <= to.levels[next]) return;
        to.levels[next] = (byte) level;
        queue.add(new Cell(to, next));
    }

    private static byte[][] pack(byte[] levels, int firstSection, int count) {
        byte[][] sections = new byte[count][ChunkLight.SECTION_BYTES];
        for (int i = 0; i < count * 2048; i++) {
            int cell = firstSection * 4096 + 2 * i;
            sections[i >> 11][i & 2047] = (byte) (levels[cell] | (levels[cell + 1] << 4));
        }
        return sections;
    }
}
