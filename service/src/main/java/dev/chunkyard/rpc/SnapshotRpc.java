package dev.chunkyard.rpc;

import com.google.protobuf.Empty;
import dev.chunkyard.access.Scope;
import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.command.Actor;
import dev.chunkyard.command.ChangesSince;
import dev.chunkyard.format.Box;
import dev.chunkyard.history.Actors;
import dev.chunkyard.history.History;
import dev.chunkyard.snapshot.Rollbacks;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.v1.ListSnapshotsRequest;
import dev.chunkyard.v1.RestoreSnapshotRequest;
import dev.chunkyard.v1.RollBackRequest;
import dev.chunkyard.v1.RollBackResponse;
import dev.chunkyard.v1.RollbackReport;
import dev.chunkyard.v1.SnapshotInfo;
import dev.chunkyard.v1.SnapshotName;
import dev.chunkyard.v1.SnapshotServiceGrpc;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/** Snapshots, and rollbacks. */
public final class SnapshotRpc extends SnapshotServiceGrpc.SnapshotServiceImplBase {
    /** How far a caller's clock may be ahead. */
    private static final Duration CLOCK_SKEW = Duration.ofMinutes(1);

    private final Catalogue catalogue;
    private final Snapshots snapshots;
    private final Rollbacks rollbacks;
    private final History history;
    private final OtherGroups others;

    public SnapshotRpc(
            Catalogue catalogue, Snapshots snapshots, Rollbacks rollbacks, History history, OtherGroups others) {
        this.others = others;
        this.catalogue = catalogue;
        this.snapshots = snapshots;
        this.rollbacks = rollbacks;
        this.history = history;
    }

    @Override
    public void createSnapshot(SnapshotName request, StreamObserver<SnapshotInfo> response) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, named(request.getWorld()), Scope.ADMIN)) {
                Snapshot snapshot = snapshots.create(
                        world, request.getName().isEmpty() ? null : request.getName(), Snapshot.Cause.MANUAL);
                return info(new Snapshots.Listed(world.name(), false, snapshot));
            }
        });
    }

    @Override
    public void listSnapshots(ListSnapshotsRequest request, StreamObserver<SnapshotInfo> response) {
        Calls.streaming(response, (caller, out) -> {
            if (request.getWorld().isEmpty()) {
                for (String world : snapshots.worlds()) {
                    if (caller.grants().allows(Scope.READ, world))
                        snapshots.list(world).forEach(listed -> out.send(info(listed)));
                }
                return;
            }
            caller.require(Scope.READ, request.getWorld());
            List<Snapshots.Listed> all = snapshots.list(request.getWorld());
            // A misspelt world is an error, not one without snapshots.
            if (all.isEmpty())
                caller.open(catalogue, named(request.getWorld()), Scope.READ).close();
            all.forEach(listed -> out.send(info(listed)));
        });
    }

    @Override
    public void deleteSnapshot(SnapshotName request, StreamObserver<Empty> response) {
        Calls.unary(response, caller -> {
            caller.require(Scope.ADMIN, request.getWorld());
            Snapshot snapshot = snapshots.find(request.getWorld(), request.getName());
            rollbacks.giveUp(snapshot);
            snapshots.delete(snapshot);
            return Empty.getDefaultInstance();
        });
    }

    @Override
    public void restoreSnapshot(RestoreSnapshotRequest request, StreamObserver<Empty> response) {
        Calls.unary(response, caller -> {
            SnapshotName source = request.getSnapshot();
            caller.require(Scope.ADMIN, source.getWorld());
            caller.require(Scope.ADMIN, request.getNewWorld());
            snapshots.restore(content(source, request.getNewWorld()), request.getNewWorld());
            return Empty.getDefaultInstance();
        });
    }

    @Override
    public void replaceWorld(RestoreSnapshotRequest request, StreamObserver<SnapshotInfo> response) {
        Calls.unary(response, caller -> {
            SnapshotName source = request.getSnapshot();
            caller.require(Scope.ADMIN, source.getWorld());
            try (World world = caller.open(catalogue, named(request.getNewWorld()), Scope.ADMIN)) {
                Snapshot kept = snapshots.replace(world, content(source, null));
                return info(new Snapshots.Listed(world.name(), false, kept));
            }
        });
    }

    @Override
    public void rollBack(RollBackRequest request, StreamObserver<RollBackResponse> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.ADMIN)) {
                Rollbacks.Plan plan = plan(world, request);
                ProgressListener progress = (stage, done, total) -> out.send(RollBackResponse.newBuilder()
                        .setProgress(Reports.progress(stage, done, total))
                        .build());
                RollbackReport.Builder report;
                if (request.getPreview()) {
                    report = Reports.rollback(world, rollbacks.preview(plan, progress));
                } else {
                    Rollbacks.Done done = rollbacks.run(plan, heedless(progress));
                    report = Reports.rollback(world, done.difference())
                            .setUndoSnapshot(done.undo().name())
                            .addAllSettledSnapshots(
                                    done.settled().stream().map(Snapshot::name).toList());
                }
                addGoal(report, plan);
                out.send(RollBackResponse.newBuilder().setReport(report).build());
            }
        });
    }

    private Snapshot content(SnapshotName source, @Nullable String newWorld) throws IOException {
        if (source.getName().isEmpty())
            throw Refusal.notFound("no snapshot of world " + Names.quote(source.getWorld()) + " was named");
        return others.seed(source.getWorld(), source.getName(), newWorld) instanceof Snapshot seed
                ? seed
                : snapshots.find(source.getWorld(), source.getName());
    }

    private Rollbacks.Plan plan(World world, RollBackRequest request) throws IOException {
        Rollbacks.Goal goal = goal(world, request);
        SortedSet<String> keys = world.dimensionKeys();
        if (goal instanceof Rollbacks.Goal.To(Snapshot snapshot)) {
            try (Snapshots.Reading reading = snapshots.read(snapshot)) {
                keys.addAll(reading.dimensions());
            }
        }
        List<Box> areas = new ArrayList<>();
        if (request.hasArea()) areas.add(Wire.box(request.getArea()));
        request.getMoreAreasList().forEach(area -> areas.add(Wire.box(area)));
        return new Rollbacks.Plan(
                world,
                SurveyRpc.dimensions(world, keys, request.getDimension(), !areas.isEmpty()),
                areas.isEmpty() ? List.of(Box.EVERYWHERE) : areas,
                goal);
    }

    private Rollbacks.Goal goal(World world, RollBackRequest request) throws IOException {
        if (!request.getActor().isEmpty()) {
            if (!request.getSnapshot().isEmpty() || request.hasToMillis())
                throw Refusal.invalid("a rollback undoes an actor, or goes to a snapshot or a time");
            return new Rollbacks.Goal.Without(ChangesSince.newBuilder()
                    .setSinceMillis(Math.max(0, request.getSinceMillis()))
                    .setActor(history.actor(world.ref(), request.getActor()))
                    .build());
        }
        if (!request.hasToMillis()
                || snapshots.list(world.name()).stream()
                        .anyMatch(listed -> listed.snapshot().name().equals(request.getSnapshot())))
            return new Rollbacks.Goal.To(snapshots.find(world.name(), request.getSnapshot()));
        Instant to = Instant.ofEpochMilli(request.getToMillis());
        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        if (to.isAfter(now.plus(CLOCK_SKEW)))
            throw Refusal.invalid("the time " + to + " is in the future: by the server's clock it is " + now);
        return new Rollbacks.Goal.Without(ChangesSince.newBuilder()
                .setSinceMillis(Math.clamp(request.getToMillis(), 0, Long.MAX_VALUE - 1) + 1)
                .build());
    }

    private void addGoal(RollbackReport.Builder report, Rollbacks.Plan plan) throws IOException {
        if (plan.goal() instanceof Rollbacks.Goal.To(Snapshot snapshot)) report.setSnapshot(snapshot.name());
        if (!(plan.goal() instanceof Rollbacks.Goal.Without(ChangesSince changes)) || !changes.hasActor()) return;
        report.setActor(Actors.selector(changes.getActor()));
        long complete = history.completeSince(plan.world().ref());
        long began = snapshots.list(plan.world().name()).stream()
                .map(Snapshots.Listed::snapshot)
                .filter(undo -> changes.getActor().getKind() == Actor.Kind.ROLLBACK
                        && undo.name().equals(changes.getActor().getName()))
                .mapToLong(undo -> undo.taken().toEpochMilli())
                .findFirst()
                .orElse(changes.getSinceMillis());
        if (began < complete) report.setCompleteSinceMillis(complete);
    }

    private static ProgressListener heedless(ProgressListener progress) {
        return (stage, done, total) -> {
            try {
                progress.at(stage, done, total);
            } catch (StatusRuntimeException _) {
                // The caller has gone, which is no reason to leave an area half rolled back.
            }
        };
    }

    private static WorldName named(String world) {
        return WorldName.newBuilder().setName(world).build();
    }

    private SnapshotInfo info(Snapshots.Listed listed) {
        return SnapshotInfo.newBuilder()
                .setWorld(listed.world())
                .setName(listed.snapshot().name())
                .setTaken(listed.snapshot().taken().toString())
                .setCause(listed.snapshot().cause().name().toLowerCase(Locale.ROOT))
                .setWorldDeleted(listed.worldDeleted())
                .setInterruptedRollback(rollbacks.advice(listed.world(), listed.snapshot()))
                .build();
    }
}
