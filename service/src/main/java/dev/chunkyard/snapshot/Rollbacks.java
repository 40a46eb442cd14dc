package dev.chunkyard.snapshot;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.command.Actor;
import dev.chunkyard.command.ChangesSince;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RollbackPlan;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.history.History;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.state.RollbackTable;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.StillWorld;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sets areas of a live world back, by a snapshot or by the history: a command that fences the areas, a snapshot to undo it
 * with, ordinary commits, and a command that ends it. One that stops in between stays fenced, and whoever leads takes it up
 * again. Undoing one actor fences nothing, since it spares what others do meanwhile.
 */
public final class Rollbacks {
    /** What a rollback goes by. */
    public sealed interface Goal {
        /** The cells go back to what a snapshot holds. */
        record To(Snapshot snapshot) implements Goal {}

        /** Changes in the history are undone. */
        record Without(ChangesSince changes) implements Goal {}
    }

    /** What to roll back, and to when. The dimensions are of the world, which stays borrowed. */
    public record Plan(World world, List<Dimension> dimensions, List<Box> areas, Goal goal) {
        public Plan {
            if (areas.size() > MAX_AREAS) throw Refusal.invalid("a rollback takes at most " + MAX_AREAS + " areas");
        }

        public Plan(World world, List<Dimension> dimensions, Box area, Snapshot to) {
            this(world, dimensions, List.of(area), new Goal.To(to));
        }
    }

    /**
     * What a rollback changed, and the snapshot that undoes it.
     *
     * @param settled the snapshot from before an interrupted rollback that had to be finished first, if any
     */
    public record Done(Difference difference, Snapshot undo, List<Snapshot> settled) {}

    private static final int MAX_AREAS = 64;
    private static final Logger LOG = LoggerFactory.getLogger(Rollbacks.class);

    /** The worlds whose rollback some thread is at. */
    private final Set<UUID> underWay = ConcurrentHashMap.newKeySet();

    private final ReentrantLock resuming = new ReentrantLock();
    private final Counter completed;
    private final RollbackTable table;
    private final Catalogue catalogue;
    private final Proposer proposer;
    private final Snapshots snapshots;
    private final Volume volume;
    private final History history;
    private final RollbackWalk walk;

    public Rollbacks(
            RollbackTable table,
            Catalogue catalogue,
            Proposer proposer,
            Snapshots snapshots,
            Volume volume,
            History history,
            RollbackWalk walk,
            MeterRegistry registry) {
        this.table = table;
        this.catalogue = catalogue;
        this.proposer = proposer;
        this.snapshots = snapshots;
        this.volume = volume;
        this.history = history;
        this.walk = walk;
        completed = Counter.builder("chunkyard.rollbacks")
                .description("Rollbacks that ran to their end")
                .register(registry);
        Gauge.builder("chunkyard.rollbacks.interrupted", this, all ->
                        (double) all.interrupted().count())
                .description("Rollbacks that stopped halfway, and wait to be tried again")
                .register(registry);
    }

    /** What {@link #run} would change now. */
    public Difference preview(Plan plan, ProgressListener progress) throws IOException {
        checkKept(plan.world(), plan.goal());
        try (Past past = open(plan.world(), plan.goal())) {
            return walk.preview(plan.dimensions(), new Areas(plan.areas()), past, progress);
        }
    }

    /** Returns once all of it is durable. */
    @CanIgnoreReturnValue
    public Done run(Plan plan, ProgressListener progress) throws IOException {
        World world = plan.world();
        checkKept(plan.world(), plan.goal());
        if (!underWay.add(world.id()))
            throw Refusal.precondition(world + " is being rolled back already; wait until that has ended");
        try (var _ = open(world, plan.goal())) {
            List<Snapshot> settled = table.of(world.id()) instanceof RollbackPlan earlier
                    ? List.of(finish(world, earlier, progress).undo())
                    : List.of();
            RollbackPlan.Builder begun = RollbackPlan.newBuilder()
                    .setWorld(Fields.of(world.id()))
                    .setCountBefore(world.rollbacks())
                    .addAllDimensions(
                            plan.dimensions().stream().map(Dimension::key).toList())
                    .setArea(Fields.of(plan.areas().getFirst()))
                    .addAllMoreAreas(
                            plan.areas().stream().skip(1).map(Fields::of).toList())
                    .setUndo(snapshots.freeName(world, "before-rollback-"));
            switch (plan.goal()) {
                case Goal.To(Snapshot snapshot) -> begun.setTo(snapshot.key());
                case Goal.Without(ChangesSince changes) -> begun.setChanges(changes);
            }
            proposer.commitRule(world, Command.newBuilder().setBeginRollback(begun), _ -> true);
            Done done = finish(world, begun.build(), progress);
            return new Done(done.difference(), done.undo(), settled);
        } finally {
            underWay.remove(world.id());
        }
    }

    /** Finishes the rollbacks that a crash, a failure or a change of leader interrupted, for as long as it may go on. */
    public void resume(BooleanSupplier goOn) {
        try (var _ = Locked.hold(resuming)) {
            for (RollbackPlan plan : table.all()) {
                UUID id = Fields.id(plan.getWorld());
                if (!goOn.getAsBoolean() || !underWay.add(id)) continue;
                try (World world = catalogue.find(id)) {
                    if (!Objects.equals(plan, table.of(id))) continue;
                    if (world == null) end(plan);
                    else
                        finish(world, plan, (_, _, _) -> {
                            if (!goOn.getAsBoolean()) throw Refusal.overloaded("the server is stopping");
                        });
                } catch (IOException | RuntimeException e) {
                    LOG.error(
                            "An interrupted rollback, which snapshot {} undoes, has not ended: {}",
                            Names.quote(plan.getUndo()),
                            e.toString());
                } finally {
                    underWay.remove(id);
                }
            }
        }
    }

    /** What to tell an operator, if the snapshot undoes a rollback that is interrupted, or else nothing. */
    public String advice(String world, Snapshot undo) {
        if (interrupted().map(Fields::undo).noneMatch(undo.key()::equals)) return "";
        return "A rollback of world " + Names.quote(world)
                + " was interrupted, so it is partly rolled back, and may refuse edits in that area."
                + " The server keeps trying to finish it; its log has the cause. To give it up, delete snapshot "
                + Names.quote(undo.name()) + ".";
    }

    /** Ends, where it stands, an interrupted rollback that the snapshot undoes. */
    public void giveUp(Snapshot undo) throws IOException {
        if (!underWay.add(undo.worldId())) return;
        try {
            if (table.of(undo.worldId()) instanceof RollbackPlan plan
                    && Fields.undo(plan).equals(undo.key())) end(plan);
        } finally {
            underWay.remove(undo.worldId());
        }
    }

    @CanIgnoreReturnValue
    private Done finish(World world, RollbackPlan plan, ProgressListener progress) throws IOException {
        Goal goal;
        if (plan.hasChanges()) {
            goal = new Goal.Without(plan.getChanges());
        } else if (snapshots.find(plan.getTo()) instanceof Snapshot to) {
            goal = new Goal.To(to);
        } else {
            end(plan);
            throw Refusal.notFound("a rollback of " + world + " was given up, since its snapshot is gone");
        }
        Snapshot undo =
                snapshots.find(Fields.undo(plan)) instanceof Snapshot taken ? taken : takeUndo(world, plan, goal);
        // As on a new leader that has kept less. Half a rollback would be no better, so it goes on with what there is.
        if (plan.hasChanges() && !history.canUndo(world.ref(), plan.getChanges()))
            LOG.error(
                    "The history may have lost changes that a rollback of {} was to undo. Snapshot {} is from before it",
                    world,
                    Names.quote(undo.name()));
        List<Box> areas = Fields.areas(plan);
        LOG.info("Rolling back {} {} in {}", world, describe(goal), areas.contains(Box.EVERYWHERE) ? "full" : areas);
        List<Dimension> dimensions = new ArrayList<>();
        for (String key : plan.getDimensionsList()) dimensions.add(world.dimension(key));
        Actor actor = Actor.newBuilder()
                .setKind(Actor.Kind.ROLLBACK)
                .setName(undo.name())
                .build();
        Difference difference;
        try (Past past = open(world, goal)) {
            difference = walk.rollBack(dimensions, new Areas(areas), past, actor, progress);
        }
        end(plan);
        completed.increment();
        LOG.info("Rolled back {} blocks in {} chunks of {}", difference.blocks(), difference.chunks(), world);
        return new Done(difference, undo, List.of());
    }

    /** With only some of everyone's changes undone, the world would be one that never was. */
    private void checkKept(World world, Goal goal) throws IOException {
        if (!(goal instanceof Goal.Without(ChangesSince changes)) || changes.hasActor()) return;
        long complete = history.completeSince(world.ref());
        if (changes.getSinceMillis() >= complete) return;
        throw Refusal.precondition("the history of " + world + " reaches back only to " + Instant.ofEpochMilli(complete)
                + "; roll back to that time or a later one, or to a snapshot");
    }

    private Past open(World world, Goal goal) throws IOException {
        return switch (goal) {
            case Goal.Without(ChangesSince changes) -> new Past.OfHistory(history.rewind(world.ref(), changes));
            case Goal.To(Snapshot snapshot) -> {
                Snapshots.Reading reading = snapshots.read(snapshot);
                yield new Past.OfSnapshot(reading, new StillWorld(volume, reading.folder()));
            }
        };
    }

    /** Without a player's name, which the log could not forget. */
    private static String describe(Goal goal) {
        return switch (goal) {
            case Goal.To(Snapshot snapshot) -> "to snapshot " + Names.quote(snapshot.name());
            case Goal.Without(ChangesSince changes) ->
                "by " + (changes.hasActor() ? "one actor's" : "all") + " changes since "
                        + Instant.ofEpochMilli(changes.getSinceMillis());
        };
    }

    /** No chunk has changed yet, so without this snapshot the rollback just ends, and does not count. */
    private Snapshot takeUndo(World world, RollbackPlan plan, Goal goal) throws IOException {
        try {
            // Only since the rollback began has the history held on to what it needs.
            checkKept(world, goal);
            return snapshots.create(world, plan.getUndo(), Snapshot.Cause.ROLLBACK);
        } catch (IOException | RuntimeException e) {
            end(plan.toBuilder().clearDimensions().build());
            throw e;
        }
    }

    private void end(RollbackPlan plan) throws IOException {
        Command.Builder command = Command.newBuilder().setEndRollback(plan);
        try (World world = catalogue.find(Fields.id(plan.getWorld()))) {
            if (world == null) proposer.commit(command);
            else proposer.commitRule(world, command, _ -> true);
        }
    }

    private Stream<RollbackPlan> interrupted() {
        return table.all().stream().filter(plan -> !underWay.contains(Fields.id(plan.getWorld())));
    }
}
