package dev.chunkyard.rpc;

import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.repair.Damage;
import dev.chunkyard.repair.Repairs;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.v1.DamageFound;
import dev.chunkyard.v1.DamageReport;
import dev.chunkyard.v1.JobProgress;
import dev.chunkyard.v1.RepairServiceGrpc;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Verifies and repairs worlds. */
public final class RepairRpc extends RepairServiceGrpc.RepairServiceImplBase {
    private interface Job {
        Repairs.Report run(Dimension dimension, RegionPos region) throws IOException;
    }

    private record Target(Dimension dimension, RegionPos region) {
        DamageFound.Builder found(DamageFound.Kind kind, String detail) {
            return DamageFound.newBuilder()
                    .setWorld(dimension.world().name())
                    .setDimension(dimension.key())
                    .setFile(region.fileName())
                    .setKind(kind)
                    .setDetail(Names.printable(detail));
        }
    }

    private final Volume volume;
    private final Catalogue catalogue;
    private final Repairs repairs;
    private final Background background;

    public RepairRpc(Volume volume, Catalogue catalogue, Repairs repairs, Background background) {
        this.volume = volume;
        this.catalogue = catalogue;
        this.repairs = repairs;
        this.background = background;
    }

    @Override
    public void verify(WorldName request, StreamObserver<DamageReport> response) {
        Calls.streaming(response, (caller, out) -> {
            if (!request.getName().isEmpty()) {
                run(caller, request, Scope.READ, repairs::verify, out);
                return;
            }
            for (String name : catalogue.names()) {
                try {
                    if (caller.grants().allows(Scope.READ, name))
                        run(caller, WorldName.newBuilder().setName(name).build(), Scope.READ, repairs::verify, out);
                } catch (Refusal e) {
                    // Deleted meanwhile, or a stray file among the worlds.
                    if (e.kind() != Refusal.Kind.NO_WORLD) throw e;
                }
            }
        });
    }

    @Override
    public void repair(WorldName request, StreamObserver<DamageReport> response) {
        Calls.streaming(response, (caller, out) -> run(caller, request, Scope.ADMIN, repairs::repair, out));
    }

    private void run(Caller caller, WorldName name, Scope scope, Job job, Outbox<DamageReport> out) {
        try (World world = caller.open(catalogue, name, scope)) {
            List<Target> targets = new ArrayList<>();
            for (String key : world.dimensionKeys()) {
                Dimension dimension = world.dimension(key);
                for (RegionPos region : dimension.regions().list(volume)) targets.add(new Target(dimension, region));
            }
            Pacer pacer = background.pacer();
            JobProgress.Builder progress = JobProgress.newBuilder().setTotal(targets.size());
            for (Target target : targets) {
                out.send(attempt(job, target)
                        .setProgress(progress.setDone(progress.getDone() + 1))
                        .build());
                pacer.pace();
            }
            var _ = world.tags();
        } catch (Refusal e) {
            if (e.kind() != Refusal.Kind.PRECONDITION) throw e;
            out.send(ofWorld(name, DamageFound.Kind.WORLD, String.valueOf(e.getMessage())));
        } catch (IOException e) {
            out.send(ofWorld(name, DamageFound.Kind.IO, Reasons.of(e)));
        }
    }

    /** A bad sector or a file of another user must not keep the other regions from being read. */
    private static DamageReport.Builder attempt(Job job, Target target) {
        try {
            return report(target, job.run(target.dimension(), target.region()));
        } catch (IOException e) {
            return DamageReport.newBuilder().addDamage(target.found(DamageFound.Kind.IO, Reasons.of(e)));
        }
    }

    private static DamageReport ofWorld(WorldName name, DamageFound.Kind kind, String detail) {
        return DamageReport.newBuilder()
                .addDamage(DamageFound.newBuilder()
                        .setWorld(name.getName())
                        .setKind(kind)
                        .setDetail(detail))
                .build();
    }

    private static DamageReport.Builder report(Target target, Repairs.Report report) {
        DamageReport.Builder message = DamageReport.newBuilder().setSoundChunks(report.soundChunks());
        if (report.quarantine() != null)
            message.setQuarantine(report.quarantine().toString());
        for (Damage damage : report.damage()) {
            DamageFound.Builder found =
                    target.found(DamageFound.Kind.valueOf(damage.kind().name()), damage.detail());
            if (damage.chunk() instanceof ChunkPos(int x, int z))
                found.getChunkBuilder().setX(x).setZ(z);
            if (damage.remedy() != null)
                found.setRemedy(DamageFound.Remedy.valueOf(damage.remedy().name()));
            message.addDamage(found);
        }
        return message;
    }
}
