package dev.chunkyard.light;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Optics;
import dev.chunkyard.format.Paletted;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Computes light with a level-ordered queue. One for each worker thread. */
public final class LightEngine {
    private static final Optics[] OPTICS = BlockTable.optics().toArray(Optics[]::new);
    private static final int[] STEP = {-1, 1, -256, 256, -16, 16}, EDGE = {15, 15, 3840, 3840, 240, 240};

    private final IntArrayList[] queues = new IntArrayList[16];
    private final List<short[]> opticsPool = new ArrayList<>();
    private int pooled;
    private @Nullable ChunkData[] chunks = {};
    private short[] @Nullable [] optics = {};
    private byte[] @Nullable [] levels = {};
    private int width, height, min;

    public LightEngine() {
        Arrays.setAll(queues, _ -> new IntArrayList());
    }

    /** New light for each chunk whose light differs or that had none; only chunks within one of a change. */
    public Map<ChunkPos, ChunkLight> update(LightView view, boolean hasSky, List<LightChange> changes) {
        Set<ChunkPos> targets = new HashSet<>();
        for (LightChange c : changes) targets.addAll(c.pos().around(c instanceof LightChange.Recomputed ? 0 : 1));
        Set<ChunkPos> needed = new HashSet<>();
        targets.forEach(pos -> needed.addAll(pos.around(1)));
        Map<ChunkPos, LightView.Column> world = new HashMap<>();
        for (ChunkPos pos : needed) {
            LightView.Column column = view.at(pos);
            if (column != null) world.put(pos, column);
        }
        Map<ChunkPos, ChunkLight> result = new HashMap<>();
        if (world.isEmpty()) return result;
        var xs = needed.stream().mapToInt(ChunkPos::x).summaryStatistics();
        var zs = needed.stream().mapToInt(ChunkPos::z).summaryStatistics();
        min = world.values().stream()
                        .mapToInt(c -> c.blocks().minSection())
                        .min()
                        .orElseThrow()
                - 1;
        height = world.values().stream()
                        .mapToInt(c -> c.blocks().endSection())
                        .max()
                        .orElseThrow()
                + 1
                - min;
        width = xs.getMax() - xs.getMin() + 3;
        chunks = new ChunkData[width * (zs.getMax() - zs.getMin() + 3)];
        ToIntFunction<ChunkPos> place = pos -> (pos.z() - zs.getMin() + 1) * width + pos.x() - xs.getMin() + 1;
        world.forEach((pos, column) -> chunks[place.applyAsInt(pos)] = column.blocks());
        optics = new short[chunks.length * height][];
        pooled = 0;
        byte[] @Nullable [] sky = levels = new byte[optics.length][];
        if (hasSky) floodSky();
        levels = new byte[optics.length][];
        floodBlocks();
        world.forEach((pos, column) -> {
            if (!targets.contains(pos)) return;
            ChunkLight old = column.light();
            int first = column.blocks().minSection() - 1;
            byte[][] skies = new byte[column.blocks().sections().size() + 2][];
            byte[][] blocks = new byte[skies.length][];
            boolean same = old != null && old.minSection() == first && old.endSection() == first + skies.length;
            for (int i = 0; i < skies.length; i++) {
                int slot = place.applyAsInt(pos) * height + first + i - min;
                skies[i] = Objects.requireNonNullElse(sky[slot], ChunkLight.DARK);
                blocks[i] = Objects.requireNonNullElse(levels[slot], ChunkLight.DARK);
                if (old == null) continue;
                if (Arrays.equals(skies[i], old.sky(first + i))) skies[i] = old.sky(first + i);
                else same = false;
                if (Arrays.equals(blocks[i], old.block(first + i))) blocks[i] = old.block(first + i);
                else same = false;
            }
            if (!same) result.put(pos, new ChunkLight(first, hasSky, skies, blocks));
        });
        return result;
    }

    private void floodSky() {
        int[] open = new int[chunks.length];
        for (int c = 0; c < chunks.length; c++) {
            ChunkData chunk = chunks[c];
            if (chunk == null) continue;
            for (open[c] = height;
                    open[c] > 0 && chunk.section(min + open[c] - 1).isAir(); ) {
                levels[c * height + --open[c]] = ChunkLight.BRIGHT;
            }
        }
        for (int c = 0; c < chunks.length; c++) {
            if (chunks[c] == null) continue;
            for (int i = 0; i < 256; i++) queues[15].add(((c * height + open[c]) << 12) | i);
            for (int face : new int[] {0, 1, 4, 5}) {
                for (int y = open[c]; y < open[c + (face < 2 ? 1 : width) * (face % 2 * 2 - 1)]; y++) {
                    for (int i = 0; i < 256; i++) {
                        int edge = face % 2 * 15;
                        int flat = face < 2 ? (i & 15) * 16 + edge : edge * 16 + (i & 15);
                        queues[15].add(((c * height + y) << 12) | (i >> 4 << 8) | flat);
                    }
                }
            }
        }
        flood(true);
    }

    private void floodBlocks() {
        for (int slot = 0; slot < levels.length; slot++) {
            ChunkData chunk = chunks[slot / height];
            if (chunk == null) continue;
            boolean emits = false;
            for (BlockState state : chunk.section(min + slot % height).blocks().palette()) {
                emits |= state.optics().emission() > 0;
            }
            if (!emits) continue;
            short[] ids = optics(slot);
            for (int i = 0; i < 4096; i++) {
                if (OPTICS[ids[i]].emission() > 0) set(slot, i, OPTICS[ids[i]].emission());
            }
        }
        flood(false);
    }

    private void flood(boolean sky) {
        for (int level = 15; level > 0; level--) {
            IntArrayList queue = queues[level];
            for (int next = 0; level > 1 && next < queue.size(); next++) {
                int slot = queue.getInt(next) >> 12, cell = queue.getInt(next) & 4095;
                Optics from = OPTICS[optics(slot)[cell]];
                for (int face = 0; face < 6; face++) {
                    int toSlot = slot, toCell = cell + STEP[face];
                    if ((cell & EDGE[face]) == (face & 1) * EDGE[face]) {
                        int sign = (face & 1) * 2 - 1;
                        if (face >> 1 == 1 && (slot % height + sign + 1) % (height + 1) == 0) continue;
                        toSlot += sign * (face < 2 ? height : face < 4 ? 1 : width * height);
                        toCell = cell ^ EDGE[face];
                        if (chunks[toSlot / height] == null) continue;
                    }
                    boolean falls = sky && level == 15 && face == Optics.DOWN;
                    byte[] held = levels[toSlot];
                    int old = held == null ? 0 : ChunkLight.level(held, toCell);
                    if (old >= (falls ? 15 : level - 1)) continue;
                    Optics to = OPTICS[optics(toSlot)[toCell]];
                    int passed = level - Math.max(falls ? 0 : 1, to.opacity());
                    if (passed <= old || ((from.shaped() || to.shaped()) && from.seals(face, to))) continue;
                    set(toSlot, toCell, passed);
                }
            }
            queue.clear();
        }
    }

    private void set(int slot, int cell, int level) {
        byte[] held = levels[slot];
        if (held == null) held = levels[slot] = new byte[2048];
        int shift = (cell & 1) * 4;
        held[cell >> 1] = (byte) ((held[cell >> 1] & ~(15 << shift)) | (level << shift));
        queues[level].add((slot << 12) | cell);
    }

    private short[] optics(int slot) {
        short[] ids = optics[slot];
        return ids != null ? ids : unpack(slot);
    }

    private short[] unpack(int slot) {
        if (pooled == opticsPool.size()) opticsPool.add(new short[4096]);
        short[] ids = optics[slot] = opticsPool.get(pooled++);
        Paletted<BlockState> blocks = Objects.requireNonNull(chunks[slot / height])
                .section(min + slot % height)
                .blocks();
        short[] table = new short[blocks.palette().size()];
        for (int i = 0; i < table.length; i++)
            table[i] = (short) blocks.palette().get(i).optics().id();
        int bits = blocks.bits(), cell = 0;
        if (bits == 0) Arrays.fill(ids, table[0]);
        for (long word : blocks.words()) {
            for (int end = Math.min(4096, cell + 64 / bits); cell < end; word >>>= bits) {
                ids[cell++] = table[(int) word & ((1 << bits) - 1)];
            }
        }
        return ids;
    }
}
