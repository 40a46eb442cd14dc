package dev.chunkyard.rpc;

import com.google.protobuf.Empty;
import dev.chunkyard.access.Scope;
import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.admin.Relight;
import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.command.Fields;
import dev.chunkyard.commit.Commits;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.v1.CreateDimensionRequest;
import dev.chunkyard.v1.CreateWorldRequest;
import dev.chunkyard.v1.CreateWorldResponse;
import dev.chunkyard.v1.GetWorldRequest;
import dev.chunkyard.v1.JobProgress;
import dev.chunkyard.v1.ListWorldsRequest;
import dev.chunkyard.v1.ListWorldsResponse;
import dev.chunkyard.v1.RelightRequest;
import dev.chunkyard.v1.RenameWorldRequest;
import dev.chunkyard.v1.WorldInfo;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldServiceGrpc;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.List;

/** The catalogue of worlds. */
public final class WorldRpc extends WorldServiceGrpc.WorldServiceImplBase {
    private static final int PAGE = 1000;
    private static final int PROTOCOL_REVISION = 2;

    private final Catalogue catalogue;
    private final WorldAdmin admin;
    private final Commits commits;
    private final Relight relight;
    private final Snapshots snapshots;
    private final OtherGroups others;

    public WorldRpc(
            Catalogue catalogue,
            WorldAdmin admin,
            Commits commits,
            Relight relight,
            Snapshots snapshots,
            OtherGroups others) {
        this.snapshots = snapshots;
        this.others = others;
        this.catalogue = catalogue;
        this.admin = admin;
        this.commits = commits;
        this.relight = relight;
    }

    @Override
    public void getWorld(GetWorldRequest request, StreamObserver<WorldInfo> response) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.READ)) {
                Commits.checkGameVersion(request.getDataVersion());
                WorldInfo.Builder info = WorldInfo.newBuilder()
                        .setRevision(catalogue.revision(world))
                        .setProtocolRevision(PROTOCOL_REVISION)
                        .setReplacedAt(world.notes().replacedAt())
                        .setWorld(request.getDimension().getWorld().toBuilder()
                                .setId((world.shows() instanceof World.Shown shown ? shown.world() : world.id())
                                        .toString()))
                        .addAllDimensions(world.dimensionKeys())
                        .setHasSky(world.dimension(request.getDimension().getDimension())
                                .hasSky());
                if (request.getWithTags()) info.setTags(Fields.of(TagFile.encode(world.tags())));
                world.checkPresent();
                return info.build();
            }
        });
    }

    @Override
    public void listWorlds(ListWorldsRequest request, StreamObserver<ListWorldsResponse> response) {
        Calls.unary(response, caller -> {
            int size = request.getPageSize() > 0 ? Math.min(request.getPageSize(), PAGE) : PAGE;
            ListWorldsResponse.Builder page = ListWorldsResponse.newBuilder();
            for (var names = catalogue
                            .names(request.getPrefix(), request.getAfter())
                            .iterator();
                    names.hasNext(); ) {
                String name = names.next();
                if (!caller.grants().allows(Scope.READ, name) || !catalogue.exists(name)) continue;
                if (page.getNamesCount() == size) return page.setMore(true).build();
                page.addNames(name);
            }
            return page.build();
        });
    }

    @Override
    public void createWorld(CreateWorldRequest request, StreamObserver<CreateWorldResponse> response) {
        Calls.unary(response, caller -> {
            caller.require(Scope.WRITE, request.getName());
            CreateWorldResponse.Builder answer = CreateWorldResponse.newBuilder();
            if (request.getTemplate().isEmpty())
                return answer.setCreated(admin.create(request.getName())).build();
            caller.require(Scope.READ, request.getTemplate());
            if (!others.has(request.getTemplate()) && catalogue.exists(request.getName())) return answer.build();
            if (others.seed(request.getTemplate(), request.getTemplateSnapshot(), request.getName())
                    instanceof Snapshot seed) {
                try (var _ = snapshots.read(seed)) {
                    return answer.setCreated(admin.restore(seed, request.getName()))
                            .build();
                }
            }
            if (!request.getTemplateSnapshot().isEmpty()) {
                Snapshot snapshot = catalogue.snapshot(request.getTemplate(), null, request.getTemplateSnapshot());
                return answer.setCreated(admin.restore(snapshot, request.getName()))
                        .build();
            }
            try (World template = caller.open(
                    catalogue,
                    WorldName.newBuilder().setName(request.getTemplate()).build(),
                    Scope.READ)) {
                return answer.setCreated(admin.createFrom(template, request.getName()))
                        .build();
            }
        });
    }

    @Override
    public void createDimension(CreateDimensionRequest request, StreamObserver<Empty> response) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.WRITE)) {
                commits.createDimension(world.dimension(request.getDimension().getDimension()), request.getHasSky());
                return Empty.getDefaultInstance();
            }
        });
    }

    @Override
    public void renameWorld(RenameWorldRequest request, StreamObserver<Empty> response) {
        administer(request.getWorld(), response, (caller, world) -> {
            caller.require(Scope.ADMIN, request.getNewName());
            admin.rename(world, request.getNewName(), others);
        });
    }

    @Override
    public void deleteWorld(WorldName request, StreamObserver<Empty> response) {
        administer(request, response, (_, world) -> admin.delete(world));
    }

    @Override
    public void flush(WorldName request, StreamObserver<Empty> response) {
        administer(request, response, (_, world) -> admin.flush(world));
    }

    @Override
    public void relight(RelightRequest request, StreamObserver<JobProgress> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.ADMIN)) {
                Box area = request.hasArea() ? Wire.box(request.getArea()) : Box.EVERYWHERE;
                List<Dimension> dimensions =
                        SurveyRpc.dimensions(world, world.dimensionKeys(), request.getDimension(), request.hasArea());
                JobProgress.Builder progress = JobProgress.newBuilder();
                for (Dimension dimension : dimensions)
                    progress.setTotal(progress.getTotal() + relight.count(dimension, area));
                out.send(progress.build());
                for (Dimension dimension : dimensions) {
                    relight.run(
                            dimension,
                            area,
                            chunks -> out.send(progress.setDone(progress.getDone() + chunks)
                                    .build()));
                }
                commits.outlastPromises(world);
                // Light is not journalled, so the job is done only once it is in the files.
                admin.flush(world);
            }
        });
    }

    private interface Task {
        void run(Caller caller, World world) throws IOException;
    }

    private void administer(WorldName name, StreamObserver<Empty> response, Task task) {
        Calls.unary(response, caller -> {
            try (World world = caller.open(catalogue, name, Scope.ADMIN)) {
                task.run(caller, world);
                return Empty.getDefaultInstance();
            }
        });
    }
}
