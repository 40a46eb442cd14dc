package dev.chunkyard.light;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.light.Workspace.Extent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Computes the game's light. One for each worker thread: it is not thread-safe, and keeps its memory between calls.
 *
 * <p>A call first tries to <em>mend</em> the stored light, which reads only the chunks that the changes reach. Where
 * that cannot be done, or would be slower, it <em>recomputes</em> from blocks alone.
 */
public final class LightEngine {
    /** Mending this many edited sections costs about as much as reading and recomputing one chunk. */
    private static final int SECTIONS_PER_CHUNK = 2;

    /** The chunks that recomputing reads beyond those that it lights, at the least. */
    private static final int OUTER_RING = 16;

    private final CubePool pool = new CubePool();

    /** New light for each chunk whose light differs or that had none; only chunks within one of a change. */
    public Map<ChunkPos, ChunkLight> update(LightView view, boolean hasSky, List<LightChange> changes) {
        Set<ChunkPos> targets = new HashSet<>();
        for (LightChange change : changes) {
            targets.addAll(change.pos().around(change instanceof LightChange.Recomputed ? 0 : 1));
        }
        var call = new Call(remembering(view), hasSky, new HashMap<>());
        try {
            if (!mend(call, changes, targets)) recompute(call, targets);
            return call.results();
        } finally {
            pool.shrink();
        }
    }

    private record Call(LightView view, boolean hasSky, Map<ChunkPos, ChunkLight> results) {}

    private boolean mend(Call call, List<LightChange> changes, Set<ChunkPos> targets) {
        Set<ChunkPos> arrived = new HashSet<>();
        List<SectionChange> edits = new ArrayList<>();
        ChunkData blocks = null;
        for (LightChange change : changes) {
            if (change instanceof LightChange.Distrusted || change instanceof LightChange.Recomputed) return false;
            LightView.Column column = call.view().at(change.pos());
            if (column == null) return false;
            blocks = column.blocks();
            if (change instanceof LightChange.Edited(ChunkPos pos, ChunkData before)) {
                ChunkLight light = column.light();
                if (light == null || !Pillar.fits(light, blocks, call.hasSky())) return false;
                compare(pos, before, blocks, edits);
                if (edits.size() > SECTIONS_PER_CHUNK * (targets.size() + OUTER_RING)) return false;
            } else {
                arrived.add(change.pos());
            }
        }
        if (blocks == null || (edits.isEmpty() && arrived.isEmpty())) return true;
        return run(call, new Extent(targets, targets, arrived, blocks.minSection(), blocks.endSection()), edits);
    }

    private static void compare(ChunkPos pos, ChunkData before, ChunkData after, List<SectionChange> edits) {
        for (int y = after.minSection(); y < after.endSection(); y++) {
            SectionChange edit = SectionChange.between(
                    pos, y, before.section(y).blocks(), after.section(y).blocks());
            if (edit != null) edits.add(edit);
        }
    }

    /** Lights the targets and their ring together, or in halves if that takes too much memory. */
    private void recompute(Call call, Collection<ChunkPos> places) {
        Set<ChunkPos> targets = new HashSet<>();
        Set<ChunkPos> scope = new HashSet<>();
        for (ChunkPos pos : places) {
            if (call.view().at(pos) == null) continue;
            targets.add(pos);
            scope.addAll(pos.around(1));
        }
        if (targets.isEmpty()) return;
        int min = Integer.MAX_VALUE;
        int end = Integer.MIN_VALUE;
        for (ChunkPos pos : scope) {
            LightView.Column column = call.view().at(pos);
            if (column == null) continue;
            min = Math.min(min, column.blocks().minSection());
            end = Math.max(end, column.blocks().endSection());
        }
        if (run(call, new Extent(scope, targets, scope, min, end), List.of())) return;
        List<ChunkPos> sorted = alongLongerSide(targets);
        recompute(call, sorted.subList(0, sorted.size() / 2));
        recompute(call, sorted.subList(sorted.size() / 2, sorted.size()));
    }

    private static List<ChunkPos> alongLongerSide(Set<ChunkPos> chunks) {
        long columns = chunks.stream().mapToInt(ChunkPos::x).distinct().count();
        long rows = chunks.stream().mapToInt(ChunkPos::z).distinct().count();
        return chunks.stream()
                .sorted(Comparator.comparingInt(columns > rows ? ChunkPos::x : ChunkPos::z))
                .toList();
    }

    /** Adds the wanted chunks' light to the results, unless the run is spoilt. */
    private boolean run(Call call, Extent extent, List<SectionChange> edits) {
        var space = new Workspace(pool, call.view(), call.hasSky(), extent);
        if (call.hasSky()) LightPass.run(space, true, edits);
        if (!space.isSpoilt()) LightPass.run(space, false, edits);
        pool.release();
        if (!space.isSpoilt()) space.collect(call.results());
        return !space.isSpoilt();
    }

    /** Asks for each chunk once, since asking may read the disk. */
    private static LightView remembering(LightView view) {
        Map<ChunkPos, Optional<LightView.Column>> read = new HashMap<>();
        return pos -> read.computeIfAbsent(pos, _ -> Optional.ofNullable(view.at(pos)))
                .orElse(null);
    }
}
