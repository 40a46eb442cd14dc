package dev.chunkyard.snapshot;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.survey.ChunkSource;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.StillWorld;
import dev.chunkyard.survey.Sweep;
import dev.chunkyard.world.Answer;
import dev.chunkyard.world.Commits;
import dev.chunkyard.world.Dimension;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.Store;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sets an area of a live world back to a snapshot. That is ordinary commits, of up to 64 chunks each, so it is journalled,
 * lit and fed to shards like any save. A crash leaves each chunk as it was or rolled back, and a
 * {@link RollbackIntent} that says how to finish or undo it.
 */
public final class Rollbacks {
    /** What to roll back, and to when. The dimensions are of the world, which stays borrowed. */
    public record Plan(World world, List<Dimension> dimensions, Box area, Snapshot to) {}

    /**
     * What a rollback changed, and the snapshot that undoes it.
     *
     * @param settled the snapshots from before the interrupted rollbacks that it has finished or undone
     */
    public record Done(Difference difference, Snapshot undo, List<Snapshot> settled) {}

    /** Compares a chunk, which is null if it is absent, with the snapshot's. */
    private interface Comparison {
        Reversal of(ChunkPos pos, @Nullable ChunkData now) throws IOException;
    }

    /** Previews or commits some chunks. It may refuse them as too large. */
    private interface Step {
        List<Reversal> take(Dimension dimension, List<ChunkPos> chunks, Comparison comparison) throws IOException;
    }

    /** The most heap that the changed chunks of one step may take. */
    private static final long STEP_HEAP_BYTES = 32 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(Rollbacks.class);

    private final Store store;
    private final Snapshots snapshots;
    private final Counter completed;
    private final Set<UUID> underWay = ConcurrentHashMap.newKeySet();

    public Rollbacks(Store store, Snapshots snapshots, MeterRegistry registry) {
        this.store = store;
        this.snapshots = snapshots;
        completed = Counter.builder("chunkyard.rollbacks")
                .description("Rollbacks that ran to their end")
                .register(registry);
    }

    /** What {@link #run} would change now. */
    public Difference preview(Plan plan, ProgressListener progress) throws IOException {
        try (Snapshots.Reading reading = snapshots.read(plan.to())) {
            Sweep sweep = new Sweep(store, plan.area(), "Comparing", progress);
            return walk(
                    plan,
                    reading,
                    sweep,
                    (dimension, chunks, comparison) ->
                            sweep.map(chunks, pos -> switch (store.loads().peek(dimension, pos)) {
                                case Decoded.Finished now -> comparison.of(pos, now.chunk());
                                case Decoded.Absent _ -> comparison.of(pos, null);
                                case Decoded.Unusable cause -> new Reversal.Skipped("it " + cause.explanation());
                            }));
        }
    }

    /** Takes a snapshot, then rolls back. Returns once all of it is durable. */
    @CanIgnoreReturnValue
    public Done run(Plan plan, ProgressListener progress) throws IOException {
        World world = plan.world();
        if (!underWay.add(world.ref().id()))
            throw new Refusal(
                    Refusal.Kind.PRECONDITION, world + " is being rolled back already; wait until that has ended");
        RollbackIntent intent = new RollbackIntent(
                plan.to().name(), plan.dimensions().stream().map(Dimension::key).toList(), plan.area());
        try (Snapshots.Reading reading = snapshots.read(plan.to())) {
            Snapshot undo = snapshots.createUndo(world, intent);
            Difference difference;
            try (var _ = snapshots.read(undo)) {
                try {
                    difference = rollBack(plan, reading, progress);
                    snapshots.settle(undo);
                } catch (IOException | RuntimeException e) {
                    snapshots.noteInterrupted(undo, intent);
                    throw e;
                }
            }
            completed.increment();
            LOG.info("Rolled back {} blocks in {} chunks of {}", difference.blocks(), difference.chunks(), world);
            return new Done(difference, undo, settleCovered(world, intent));
        } finally {
            underWay.remove(world.ref().id());
        }
    }

    private Difference rollBack(Plan plan, Snapshots.Reading reading, ProgressListener progress) throws IOException {
        LOG.info(
                "Rolling back {} to snapshot {} in {}",
                plan.world(),
                Names.quote(plan.to().name()),
                plan.area().equals(Box.EVERYWHERE) ? "full" : plan.area());
        store.commits()
                .beginRollback(
                        plan.world(),
                        plan.dimensions().stream().map(Dimension::key).toList(),
                        plan.area());
        Difference difference =
                walk(plan, reading, new Sweep(store, plan.area(), "Rolling back", progress), this::commit);
        store.commits().endRollback(plan.world());
        return difference;
    }

    private List<Snapshot> settleCovered(World world, RollbackIntent done) throws IOException {
        List<Snapshot> settled = new ArrayList<>();
        for (Snapshots.Listed listed : snapshots.list(world.name())) {
            if (!(listed.interrupted() instanceof RollbackIntent earlier) || !done.covers(earlier)) continue;
            snapshots.settle(listed.snapshot());
            settled.add(listed.snapshot());
        }
        return settled;
    }

    private Difference walk(Plan plan, Snapshots.Reading reading, Sweep sweep, Step step) throws IOException {
        Difference difference = new Difference();
        try (StillWorld snapshot = new StillWorld(store.volume(), reading.folder())) {
            for (Dimension dimension : plan.dimensions())
                sweep.expect(ChunkSource.live(store.loads(), dimension), snapshot.dimension(dimension.key()));
            for (Dimension dimension : plan.dimensions()) {
                ChunkSource old = snapshot.dimension(dimension.key());
                sweep.walk(
                        chunks -> {
                            takeOrSplit(step, dimension, chunks, old, plan.area(), difference);
                            return true;
                        },
                        ChunkSource.live(store.loads(), dimension),
                        old);
            }
        }
        return difference;
    }

    private static void takeOrSplit(
            Step step, Dimension dimension, List<ChunkPos> chunks, ChunkSource old, Box area, Difference difference)
            throws IOException {
        AtomicLong heapBytes = new AtomicLong();
        try {
            List<Reversal> reversals = step.take(dimension, chunks, (pos, now) -> {
                if (chunks.size() > 1 && heapBytes.get() > STEP_HEAP_BYTES)
                    throw new Refusal(Refusal.Kind.TOO_LARGE, "the chunks take too much memory");
                Reversal reversal = Reversal.of(now, old.read(pos), area);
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
            takeOrSplit(step, dimension, chunks.subList(0, chunks.size() / 2), old, area, difference);
            takeOrSplit(step, dimension, chunks.subList(chunks.size() / 2, chunks.size()), old, area, difference);
        }
    }

    /** Every chunk is compared under its merge lock, since one that looks unchanged may have a save on its way. */
    private List<Reversal> commit(Dimension dimension, List<ChunkPos> chunks, Comparison comparison)
            throws IOException {
        Map<ChunkPos, Reversal> decided = new ConcurrentHashMap<>();
        Commits.Rewrite rewrite = (pos, stored) -> {
            Reversal reversal = comparison.of(pos, stored);
            decided.put(pos, reversal);
            return reversal instanceof Reversal.Changed changed ? changed.result() : null;
        };
        store.checkpoints().withRoom(() -> {
            Answer answer = store.commits().rewrite(store.background().account(), dimension, chunks, rewrite);
            for (int i = 0; i < chunks.size(); i++) {
                Answer.Part part = answer.chunks().get(i);
                if (part.outcome() != Answer.Outcome.MERGED)
                    decided.put(chunks.get(i), new Reversal.Skipped(part.problem()));
            }
        });
        return chunks.stream().map(pos -> requireNonNull(decided.get(pos))).toList();
    }
}
