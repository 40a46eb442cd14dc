package dev.chunkyard.snapshot;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.checkpoint.Checkpoints;
import dev.chunkyard.command.Actor;
import dev.chunkyard.commit.Commits;
import dev.chunkyard.commit.Rewrite;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.load.Loads;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.survey.ChunkSource;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.Sweep;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Compares areas of a live world with its past, a few chunks at a time, and reports or commits the difference. */
public final class RollbackWalk {
    /** Compares a chunk, which is null if it is absent, with its past. */
    private interface Comparison {
        Reversal of(ChunkPos pos, @Nullable ChunkData now) throws IOException;
    }

    /** Previews or commits some chunks. It may refuse them as too large. */
    private interface Step {
        List<Reversal> take(Dimension dimension, List<ChunkPos> chunks, Comparison comparison) throws IOException;
    }

    /** The most heap that the changed chunks of one step may take. */
    private static final long STEP_HEAP_BYTES = 32 << 20;

    private final Loads loads;
    private final Commits commits;
    private final Checkpoints checkpoints;
    private final Background background;

    public RollbackWalk(Loads loads, Commits commits, Checkpoints checkpoints, Background background) {
        this.loads = loads;
        this.commits = commits;
        this.checkpoints = checkpoints;
        this.background = background;
    }

    Difference preview(List<Dimension> dimensions, Areas areas, Past past, ProgressListener progress)
            throws IOException {
        Sweep sweep = new Sweep(background, areas.span(), "Comparing", progress);
        return walk(
                dimensions,
                areas,
                past,
                sweep,
                (dimension, chunks, comparison) -> sweep.map(chunks, pos -> switch (loads.peek(dimension, pos)) {
                    case Decoded.Finished now -> comparison.of(pos, now.chunk());
                    case Decoded.Absent _ -> comparison.of(pos, null);
                    case Decoded.Unusable cause -> new Reversal.Skipped("it " + cause.explanation());
                }));
    }

    /** The history puts the changes down to {@code actor}. */
    Difference rollBack(List<Dimension> dimensions, Areas areas, Past past, Actor actor, ProgressListener progress)
            throws IOException {
        return walk(
                dimensions,
                areas,
                past,
                // Players may be unable to build there until it ends, so it does not rest.
                new Sweep(background, background.pacer(() -> true), areas.span(), "Rolling back", progress),
                (dimension, chunks, comparison) -> commit(dimension, chunks, comparison, actor));
    }

    private Difference walk(List<Dimension> dimensions, Areas areas, Past past, Sweep sweep, Step step)
            throws IOException {
        Difference difference = new Difference(areas);
        List<ChunkSource[]> sources = new ArrayList<>();
        for (Dimension dimension : dimensions) {
            sources.add(past.sources(dimension.key(), ChunkSource.live(loads, dimension), areas));
            sweep.expect(sources.getLast());
        }
        for (Dimension dimension : dimensions) {
            sweep.walk(
                    chunks -> {
                        List<ChunkPos> inside =
                                chunks.stream().filter(areas::touches).toList();
                        if (inside.isEmpty()) return true;
                        past.refresh();
                        takeOrSplit(step, dimension, inside, past, areas, difference);
                        return true;
                    },
                    sources.removeFirst());
        }
        return difference;
    }

    private static void takeOrSplit(
            Step step, Dimension dimension, List<ChunkPos> chunks, Past past, Areas areas, Difference difference)
            throws IOException {
        AtomicLong heapBytes = new AtomicLong();
        try {
            List<Reversal> reversals = step.take(dimension, chunks, (pos, now) -> {
                if (chunks.size() > 1 && heapBytes.get() > STEP_HEAP_BYTES)
                    throw Refusal.tooLarge("the chunks take too much memory");
                Reversal reversal = past.compare(dimension.key(), pos, now, areas.at(pos));
                if (reversal instanceof Reversal.Changed changed)
                    heapBytes.addAndGet(changed.result().heapBytes());
                return reversal;
            });
            for (int i = 0; i < chunks.size(); i++) difference.add(dimension.key(), chunks.get(i), reversals.get(i));
        } catch (Refusal e) {
            if (e.kind() != Refusal.Kind.TOO_LARGE) throw e;
            if (chunks.size() == 1) {
                difference.add(
                        dimension.key(), chunks.getFirst(), new Reversal.Skipped(String.valueOf(e.getMessage())));
                return;
            }
            takeOrSplit(step, dimension, chunks.subList(0, chunks.size() / 2), past, areas, difference);
            takeOrSplit(step, dimension, chunks.subList(chunks.size() / 2, chunks.size()), past, areas, difference);
        }
    }

    /** Every chunk is compared under its merge lock, since one that looks unchanged may have a save on its way. */
    private List<Reversal> commit(Dimension dimension, List<ChunkPos> chunks, Comparison comparison, Actor actor)
            throws IOException {
        Map<ChunkPos, Reversal> decided = new ConcurrentHashMap<>();
        Rewrite rewrite = (pos, stored) -> {
            Reversal reversal = comparison.of(pos, stored);
            decided.put(pos, reversal);
            return reversal instanceof Reversal.Changed changed ? changed.result() : null;
        };
        checkpoints.withRoom(dimension.world(), () -> {
            SaveResult answer = commits.rewrite(background.account(), dimension, chunks, rewrite, actor);
            for (int i = 0; i < chunks.size(); i++) {
                SaveResult.Part part = answer.chunks().get(i);
                if (part.outcome() != SaveResult.Outcome.MERGED)
                    decided.put(chunks.get(i), new Reversal.Skipped(part.problem()));
            }
        });
        return chunks.stream().map(pos -> requireNonNull(decided.get(pos))).toList();
    }
}
