package dev.chunkyard.snapshot;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.survey.ChunkSource;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.StillWorld;
import dev.chunkyard.survey.Sweep;
import dev.chunkyard.world.Answer;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sets an area of a live world back to a snapshot. That is ordinary commits, of up to 64 chunks each, so it is journalled,
 * lit and fed to shards like any save. A crash leaves each chunk as it was or rolled back, and running it again ends it.
 */
public final class Rollbacks {
    /** What to roll back, and to when. The dimensions are of the world, which stays borrowed. */
    public record Plan(World world, List<Dimension> dimensions, Box area, Snapshot to) {}

    /** What a rollback changed, and the snapshot that undoes it. */
    public record Done(Difference difference, Snapshot undo) {}

    private interface Step {
        List<Reversal> take(Sweep sweep, Dimension dimension, ChunkSource old, List<ChunkPos> chunks)
                throws IOException;
    }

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
            return walk(
                    plan,
                    reading,
                    new Sweep(store, plan.area(), "Comparing", progress),
                    (sweep, dimension, old, chunks) ->
                            sweep.map(chunks, pos -> switch (store.loads().peek(dimension, pos)) {
                                case Decoded.Finished now -> Reversal.of(now.chunk(), old.read(pos), plan.area());
                                case Decoded.Absent _ -> Reversal.of(null, old.read(pos), plan.area());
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
        try (Snapshots.Reading reading = snapshots.read(plan.to())) {
            Snapshot undo = snapshots.create(world, null, Snapshot.Cause.ROLLBACK);
            LOG.info(
                    "Rolling back {} to snapshot {} in {}",
                    world,
                    Names.quote(plan.to().name()),
                    plan.area().equals(Box.EVERYWHERE) ? "full" : plan.area());
            for (Dimension dimension : plan.dimensions()) store.commits().beginRollback(dimension, plan.area());
            Difference difference = walk(
                    plan,
                    reading,
                    new Sweep(store, plan.area(), "Rolling back", progress),
                    (_, dimension, old, chunks) -> commit(dimension, old, chunks, plan.area()));
            completed.increment();
            LOG.info("Rolled back {} blocks in {} chunks of {}", difference.blocks(), difference.chunks(), world);
            return new Done(difference, undo);
        } finally {
            underWay.remove(world.ref().id());
        }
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
                            List<Reversal> reversals = step.take(sweep, dimension, old, chunks);
                            for (int i = 0; i < chunks.size(); i++)
                                difference.add(dimension.key(), chunks.get(i), reversals.get(i));
                            return true;
                        },
                        ChunkSource.live(store.loads(), dimension),
                        old);
            }
        }
        return difference;
    }

    /** Every chunk is compared under its merge lock, since one that looks unchanged may have a save on its way. */
    private List<Reversal> commit(Dimension dimension, ChunkSource old, List<ChunkPos> chunks, Box area)
            throws IOException {
        Map<ChunkPos, Reversal> decided = new ConcurrentHashMap<>();
        try {
            store.checkpoints().withRoom(() -> {
                Answer answer = store.commits()
                        .rewrite(store.background().account(), dimension, chunks, (pos, stored) -> {
                            Reversal reversal = withinLimits(Reversal.of(stored, old.read(pos), area));
                            decided.put(pos, reversal);
                            return reversal instanceof Reversal.Changed changed ? changed.result() : null;
                        });
                for (int i = 0; i < chunks.size(); i++) {
                    Answer.Part part = answer.chunks().get(i);
                    if (part.outcome() != Answer.Outcome.MERGED)
                        decided.put(chunks.get(i), new Reversal.Skipped(part.problem()));
                }
            });
        } catch (Refusal e) {
            if (e.kind() != Refusal.Kind.TOO_LARGE) throw e;
            if (chunks.size() == 1) return List.of(new Reversal.Skipped(String.valueOf(e.getMessage())));
            List<Reversal> both = new ArrayList<>(commit(dimension, old, chunks.subList(0, chunks.size() / 2), area));
            both.addAll(commit(dimension, old, chunks.subList(chunks.size() / 2, chunks.size()), area));
            return both;
        }
        return chunks.stream().map(pos -> requireNonNull(decided.get(pos))).toList();
    }

    private static Reversal withinLimits(Reversal reversal) {
        try {
            if (reversal instanceof Reversal.Changed changed) changed.result().checkLimits();
            return reversal;
        } catch (FormatException e) {
            return new Reversal.Skipped(String.valueOf(e.getMessage()));
        }
    }
}
