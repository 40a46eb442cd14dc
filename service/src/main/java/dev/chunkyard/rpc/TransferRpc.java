package dev.chunkyard.rpc;

import dev.chunkyard.access.Scope;
import dev.chunkyard.admin.Relight;
import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.catalogue.Views;
import dev.chunkyard.command.Fields;
import dev.chunkyard.load.Loads;
import dev.chunkyard.snapshot.Snapshots;
import dev.chunkyard.survey.ProgressListener;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.transfer.Export;
import dev.chunkyard.transfer.FileSink;
import dev.chunkyard.transfer.Import;
import dev.chunkyard.transfer.PolarExport;
import dev.chunkyard.transfer.PolarImport;
import dev.chunkyard.transfer.StagingArea;
import dev.chunkyard.v1.ExportWorldRequest;
import dev.chunkyard.v1.ExportWorldResponse;
import dev.chunkyard.v1.FilePiece;
import dev.chunkyard.v1.ImportWorldRequest;
import dev.chunkyard.v1.ImportWorldResponse;
import dev.chunkyard.v1.TransferServiceGrpc;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Import and export. */
public final class TransferRpc extends TransferServiceGrpc.TransferServiceImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(TransferRpc.class);

    private final StagingArea area;
    private final Catalogue catalogue;
    private final WorldAdmin admin;
    private final Relight relight;
    private final Snapshots snapshots;
    private final Loads loads;

    public TransferRpc(
            StagingArea area,
            Catalogue catalogue,
            WorldAdmin admin,
            Relight relight,
            Snapshots snapshots,
            Loads loads) {
        this.loads = loads;
        this.area = area;
        this.catalogue = catalogue;
        this.admin = admin;
        this.relight = relight;
        this.snapshots = snapshots;
    }

    @Override
    public StreamObserver<ImportWorldRequest> importWorld(StreamObserver<ImportWorldResponse> response) {
        return new Upload(Caller.current(), response);
    }

    @Override
    public void exportWorld(ExportWorldRequest request, StreamObserver<ExportWorldResponse> response) {
        Calls.streaming(response, (caller, out) -> {
            caller.require(Scope.ADMIN, request.getWorld().getName());
            String name = request.getSnapshot().isEmpty() ? request.getWorld().getSnapshot() : request.getSnapshot();
            if (!name.isEmpty()) {
                Snapshot snapshot = snapshots.find(request.getWorld().getName(), name);
                if (request.getPolar()) {
                    try (World view = catalogue.openSnapshot(request.getWorld().getName(), snapshot.worldId(), name)) {
                        exportPolar(request, view, out);
                    }
                    return;
                }
                try (Snapshots.Reading reading = snapshots.read(snapshot)) {
                    export(request, reading.folder(), snapshot.sky(), out);
                }
                return;
            }
            try (World world = caller.open(catalogue, request.getWorld(), Scope.ADMIN);
                    Staging.Folder staged = area.folders().newFolder()) {
                admin.link(world, staged);
                if (!request.getPolar()) {
                    export(request, staged.path(), world.notes().sky(), out);
                    return;
                }
                try (Views.View view = catalogue.view(staged, world)) {
                    exportPolar(request, view.world(), out);
                }
            }
        });
    }

    private void export(
            ExportWorldRequest request, Path folder, Map<String, Boolean> sky, Outbox<ExportWorldResponse> out)
            throws IOException {
        Export.Arrangement arrangement = switch (request.getLayout()) {
            case AS_STORED -> Export.Arrangement.AS_STORED;
            case CLASSIC -> Export.Arrangement.CLASSIC;
            case MODERN -> Export.Arrangement.MODERN;
            case UNRECOGNIZED -> throw Refusal.invalid("this server does not know that layout");
        };
        try (Export export = new Export(area, folder, arrangement)) {
            Survey survey = export.prepare(request.getWorld().getName(), sky, progress(out));
            out.send(ExportWorldResponse.newBuilder().setBytes(export.bytes()).build());
            export.send(pieces(out));
            out.send(ExportWorldResponse.newBuilder()
                    .setReport(Reports.world(survey))
                    .build());
        }
    }

    private void exportPolar(ExportWorldRequest request, World view, Outbox<ExportWorldResponse> out)
            throws IOException {
        var file = new ByteArrayOutputStream();
        Survey survey =
                new PolarExport(area, loads, relight, view, request.getPolarDimension()).write(file, progress(out));
        out.send(ExportWorldResponse.newBuilder().setBytes(file.size()).build());
        pieces(out).whole(PolarExport.PATH, file.toByteArray());
        out.send(ExportWorldResponse.newBuilder()
                .setReport(Reports.world(survey))
                .build());
    }

    private static ProgressListener progress(Outbox<ExportWorldResponse> out) {
        return (stage, done, total) -> out.send(ExportWorldResponse.newBuilder()
                .setProgress(Reports.progress(stage, done, total))
                .build());
    }

    private static FileSink pieces(Outbox<ExportWorldResponse> out) {
        return (path, data) -> out.send(ExportWorldResponse.newBuilder()
                .setPiece(FilePiece.newBuilder().setPath(path).setData(Fields.of(data)))
                .build());
    }

    private Import.Request request(ImportWorldRequest.Start start) {
        String keepAs = start.getKeepAs().isEmpty() ? null : Names.world(start.getKeepAs());
        return new Import.Request(
                start.getName(),
                start.getBytes(),
                start.getDryRun(),
                start.getSkyMap(),
                start.getPolar().isEmpty()
                        ? null
                        : new PolarImport(start.getPolar(), Names.dimension(start.getPolarDimension())),
                start.getReplace() ? (world, staged, sky) -> snapshots.replace(world, staged, sky, keepAs) : null);
    }

    /** One import. gRPC calls it one message at a time, and reads the next only when the last is on disk. */
    private final class Upload implements StreamObserver<ImportWorldRequest> {
        private final Caller caller;
        private final StreamObserver<ImportWorldResponse> response;
        private final Outbox<ImportWorldResponse> outbox;
        private @Nullable Import job;
        private String world = "";
        private boolean failed;

        Upload(Caller caller, StreamObserver<ImportWorldResponse> response) {
            this.caller = caller;
            this.response = response;
            this.outbox = new Outbox<>(response, this::discard);
        }

        @Override
        public void onNext(ImportWorldRequest request) {
            if (failed) return;
            try {
                if (job == null && request.hasStart()) {
                    ImportWorldRequest.Start start = request.getStart();
                    world = start.getName();
                    caller.require(Scope.ADMIN, world);
                    job = new Import(area, catalogue, admin, relight, request(start));
                } else if (job != null && request.hasPiece()) {
                    // A token can lose its rights while its stream is open.
                    caller.require(Scope.ADMIN, world);
                    if (!request.getPiece().getPath().isEmpty())
                        job.begin(request.getPiece().getPath());
                    job.append(request.getPiece().getData().toByteArray());
                } else {
                    throw outOfOrder();
                }
            } catch (IOException | RuntimeException e) {
                fail(e);
            }
        }

        @Override
        public void onCompleted() {
            if (failed) return;
            if (!(job instanceof Import whole)) {
                fail(outOfOrder());
                return;
            }
            job = null;
            outbox.start(caller, (_, out) -> {
                try (whole) {
                    Survey survey = whole.finish((stage, done, total) -> out.send(ImportWorldResponse.newBuilder()
                            .setProgress(Reports.progress(stage, done, total))
                            .build()));
                    out.send(ImportWorldResponse.newBuilder()
                            .setReport(Reports.world(survey))
                            .build());
                }
            });
        }

        @Override
        public void onError(Throwable cause) {
            discard();
        }

        private void fail(Exception cause) {
            discard();
            response.onError(Statuses.of(cause).asRuntimeException());
        }

        private void discard() {
            failed = true;
            try (var _ = job) {
                job = null;
            } catch (IOException e) {
                LOG.warn("Could not close a file of an import that was given up: {}", e.toString());
            }
        }

        private static Refusal outOfOrder() {
            return Refusal.invalid("an import is one start, and then pieces");
        }
    }
}
