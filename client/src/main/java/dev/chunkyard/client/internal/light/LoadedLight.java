package dev.chunkyard.client.internal.light;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Lists;
import dev.chunkyard.client.internal.minestom.LitChunk;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.light.LightChange;
import dev.chunkyard.light.LightEngine;
import dev.chunkyard.light.LightView;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The light of an instance's loaded chunks. Not thread-safe.
 *
 * <p>A chunk keeps the light that it came with until it or a neighbour is edited. From then on it is <em>taken over</em>:
 * its light is the solution for the chunks that are loaded. That is computed once from blocks alone, so nothing need be
 * kept of a chunk before its first edit, and mended at each later edit.
 *
 * <p>Mending rests on one invariant: a column's light, if it has any, is right for the copies of the blocks of the nine
 * chunks around it. Whatever drops or replaces a copy without mending drops that light.
 */
final class LoadedLight {
    /** The chunks that each sweep hashes, to find writes straight to a palette. */
    private static final int HASHED_PER_SWEEP = 8;

    /** Half a minute. */
    private static final int KEPT_SWEEPS = 60;

    /** An update that has taken a whole tick is late itself. */
    private static final long GIVING_WAY_NANOS = 50_000_000;

    private static final class Column {
        final LitChunk chunk;

        @Nullable
        ChunkLight light;

        /** What the chunk was last given. Dropped with {@link #light}, whose arrays it shares. */
        @Nullable
        ChunkLight shown;

        long usedSweep;

        Column(LitChunk chunk) {
            this.chunk = chunk;
        }
    }

    private final boolean hasSky;
    private final Map<ChunkPos, Column> columns = new HashMap<>();

    /** Also places that are not loaded: what is stored for them knows nothing of the edits beside them. */
    private final Set<ChunkPos> takenOver = new HashSet<>();

    /** Chunks that came with blocks and no light. Until its turn, the light around one is for a world without it. */
    private final Map<ChunkPos, Column> arrived = new HashMap<>();

    private final Set<ChunkPos> toRecompute = new HashSet<>();
    private final Set<ChunkPos> toShow = new HashSet<>();
    private final Queue<ChunkPos> toHash = new ArrayDeque<>();
    private long sweeps;

    LoadedLight(boolean hasSky) {
        this.hasSky = hasSky;
    }

    void add(ChunkPos pos, LitChunk chunk, boolean cameWithLight) {
        if (columns.remove(pos) != null) dropLightAround(pos);
        arrived.remove(pos);
        if (!cameWithLight) {
            var _ = chunk.takeEdits();
        }
        // A game may have given a chunk of its own making some light of its own.
        boolean unlit = !cameWithLight && !chunk.hasLight();
        if (unlit && !isVoid(chunk)) {
            takenOver.addAll(pos.around(1));
            arrived.put(pos, new Column(chunk));
            return;
        }
        if (unlit) takenOver.add(pos);
        columns.put(pos, new Column(chunk));
        recomputeAround(pos);
    }

    void dropUnloaded() {
        List<ChunkPos> gone = columns.entrySet().stream()
                .filter(column -> !column.getValue().chunk.isLoaded())
                .map(Map.Entry::getKey)
                .toList();
        gone.forEach(columns::remove);
        for (ChunkPos pos : gone) {
            dropLightAround(pos);
            for (ChunkPos near : pos.around(1)) {
                if (takenOver.contains(near) && near.around(1).stream().noneMatch(columns::containsKey))
                    takenOver.remove(near);
            }
        }
    }

    /** Finds the edits, lights them, and shows the light. */
    void update(LightEngine engine, boolean sweep) {
        long start = System.nanoTime();
        columns.forEach((pos, column) -> {
            if (!column.chunk.mayHaveChanged()) return;
            examine(engine, pos, column);
            giveWay(start);
        });
        if (sweep) sweep(engine);
        for (List<ChunkPos> square : bySquare(arrived.keySet().stream())) {
            square.forEach(pos -> columns.put(pos, requireNonNull(arrived.remove(pos))));
            compute(engine, Lists.transform(square, LightChange.Arrived::new));
        }
        for (List<ChunkPos> square : bySquare(toRecompute.stream().filter(columns::containsKey)))
            compute(engine, Lists.transform(square, LightChange.Recomputed::new));
        toRecompute.clear();
        for (ChunkPos pos : toShow) {
            if (!(columns.get(pos) instanceof Column column) || column.light == null) continue;
            column.chunk.show(column.light, column.shown);
            column.shown = column.light;
            giveWay(start);
        }
        toShow.clear();
    }

    /** After an update that failed halfway, trusts nothing that it has computed. */
    void startOver() {
        for (Column column : columns.values()) {
            column.chunk.dropCopy();
            column.light = column.shown = null;
        }
        toRecompute.addAll(takenOver);
    }

    /** On a full machine, a thread that a save or a player has woken would wait for the rest of this one's time slice. */
    @SuppressWarnings("ThreadPriorityCheck")
    private static void giveWay(long startNanos) {
        if (System.nanoTime() - startNanos < GIVING_WAY_NANOS) Thread.yield();
    }

    private void sweep(LightEngine engine) {
        sweeps++;
        if (toHash.isEmpty()) toHash.addAll(columns.keySet());
        for (int i = 0; i < HASHED_PER_SWEEP && !toHash.isEmpty(); i++) {
            ChunkPos pos = toHash.remove();
            if (columns.get(pos) instanceof Column column) examine(engine, pos, column);
        }
        if (sweeps % KEPT_SWEEPS != 0) return;
        columns.forEach((pos, column) -> {
            if (column.chunk.copied() == null || sweeps - column.usedSweep < KEPT_SWEEPS) return;
            column.chunk.dropCopy();
            dropLightAround(pos);
        });
        toRecompute.addAll(toShow);
    }

    private void examine(LightEngine engine, ChunkPos pos, Column column) {
        ChunkData before = column.chunk.copied();
        if (column.chunk.takeEdits()) {
            List<ChunkPos> around = pos.around(1);
            takenOver.addAll(around);
            if (before != null && around.stream().allMatch(this::canBeMended))
                compute(engine, List.of(new LightChange.Edited(pos, before)));
            else recomputeAround(pos);
        }
        // A plain loader that catches up sets the server's light, which knows nothing of unsaved edits.
        if (column.chunk.isOverwritten()) (column.light == null ? toRecompute : toShow).add(pos);
    }

    private boolean canBeMended(ChunkPos pos) {
        return !(columns.get(pos) instanceof Column column) || column.light != null;
    }

    private void compute(LightEngine engine, List<LightChange> changes) {
        engine.update(this::view, hasSky, changes).forEach((pos, light) -> {
            requireNonNull(columns.get(pos)).light = light;
            toShow.add(pos);
        });
    }

    private LightView.@Nullable Column view(ChunkPos pos) {
        if (!(columns.get(pos) instanceof Column column)) return null;
        column.usedSweep = sweeps;
        return new LightView.Column(column.chunk.blocks(), column.light);
    }

    private void recomputeAround(ChunkPos pos) {
        if (takenOver.isEmpty()) return;
        dropLightAround(pos);
        pos.around(1).stream().filter(takenOver::contains).forEach(toRecompute::add);
    }

    private void dropLightAround(ChunkPos pos) {
        for (ChunkPos near : pos.around(1)) {
            if (columns.get(near) instanceof Column column) column.light = column.shown = null;
        }
    }

    /** Squares of 8 by 8 share most of their rings, and fit into the engine's memory. */
    private static Collection<List<ChunkPos>> bySquare(Stream<ChunkPos> places) {
        return places.collect(groupingBy(pos -> new ChunkPos(pos.x() >> 3, pos.z() >> 3)))
                .values();
    }

    private static boolean isVoid(LitChunk chunk) {
        return chunk.blocks().sections().stream().allMatch(SectionData::isAir);
    }
}
