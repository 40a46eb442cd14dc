package dev.chunkyard.snapshot;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.RollbackPlan;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.format.Box;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.state.RollbackTable;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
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
 * Sets an area of a live world back to a snapshot: a command that fences the area, a snapshot to undo it with, ordinary
 * commits, and a command that ends it. One that stops in between stays fenced, and whoever leads takes it up again.
 */
public final class Rollbacks {
    /** What to roll back, and to when. The dimensions are of the world, which stays borrowed. */
    public record Plan(World world, List<Dimension> dimensions, Box area, Snapshot to) {}

    /**
     * What a rollback changed, and the snapshot that undoes it.
     *
     * @param settled the snapshot from before an interrupted rollback that had to be finished first, if any
     */
    public record Done(Difference difference, Snapshot undo, List<Snapshot> settled) {}

    private static final Logger LOG = LoggerFactory.getLogger(Rollbacks.class);

    /** The worlds whose rollback some thread is at. */
    private final Set<UUID> underWay = ConcurrentHashMap.newKeySet();

    private final ReentrantLock resuming = new ReentrantLock();
    private final Counter completed;
    private final RollbackTable table;
    private final Catalogue catalogue;
    private final Proposer proposer;
    private final Snapshots snapshots;
    private final RollbackWalk walk;

    public Rollbacks(
            RollbackTable table,
            Catalogue catalogue,
            Proposer proposer,
            Snapshots snapshots,
            RollbackWalk walk,
            MeterRegistry registry) {
        this.table = table;
        this.catalogue = catalogue;
        this.proposer = proposer;
        this.snapshots = snapshots;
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
        try (Snapshots.Reading reading = snapshots.read(plan.to())) {
            return walk.preview(plan.dimensions(), plan.area(), reading.folder(), progress);
        }
    }

    /** Returns once all of it is durable. */
    @CanIgnoreReturnValue
    public Done run(Plan plan, ProgressListener progress) throws IOException {
        World world = plan.world();
        if (!underWay.add(world.id()))
            throw new Refusal(
                    Refusal.Kind.PRECONDITION, world + " is being rolled back already; wait until that has ended");
        try (var _ = snapshots.read(plan.to())) {
            List<Snapshot> settled = table.of(world.id()) instanceof RollbackPlan earlier
                    ? List.of(finish(world, earlier, progress).undo())
                    : List.of();
            RollbackPlan begun = RollbackPlan.newBuilder()
                    .setWorld(Fields.of(world.id()))
                    .setCountBefore(world.rollbacks())
                    .addAllDimensions(
                            plan.dimensions().stream().map(Dimension::key).toList())
                    .setArea(Fields.of(plan.area()))
                    .setTo(plan.to().key())
                    .setUndo(snapshots.freeName(world, "before-rollback-"))
                    .build();
            proposer.commitRule(world, Command.newBuilder().setBeginRollback(begun), _ -> true);
            Done done = finish(world, begun, progress);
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
                            if (!goOn.getAsBoolean())
                                throw new Refusal(Refusal.Kind.OVERLOADED, "the server is stopping");
                        });
                } catch (IOException | RuntimeException e) {
                    LOG.error(
                            "An interrupted rollback to snapshot {} has not ended: {}",
                            Names.quote(plan.getTo().getName()),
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
                + " was interrupted, so it is partly rolled back, and refuses edits in that area."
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
        if (!(snapshots.find(plan.getTo()) instanceof Snapshot to)) {
            end(plan);
            throw new Refusal(
                    Refusal.Kind.NOT_FOUND, "a rollback of " + world + " was given up, since its snapshot is gone");
        }
        Snapshot undo = snapshots.find(Fields.undo(plan)) instanceof Snapshot taken ? taken : takeUndo(world, plan);
        Box area = Fields.box(plan.getArea());
        LOG.info(
                "Rolling back {} to snapshot {} in {}",
                world,
                Names.quote(to.name()),
                area.equals(Box.EVERYWHERE) ? "full" : area);
        List<Dimension> dimensions = new ArrayList<>();
        for (String key : plan.getDimensionsList()) dimensions.add(world.dimension(key));
        Difference difference;
        try (Snapshots.Reading reading = snapshots.read(to)) {
            difference = walk.rollBack(dimensions, area, reading.folder(), progress);
        }
        end(plan);
        completed.increment();
        LOG.info("Rolled back {} blocks in {} chunks of {}", difference.blocks(), difference.chunks(), world);
        return new Done(difference, undo, List.of());
    }

    /** No chunk has changed yet, so without this snapshot the rollback just ends, and does not count. */
    private Snapshot takeUndo(World world, RollbackPlan plan) throws IOException {
        try {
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
