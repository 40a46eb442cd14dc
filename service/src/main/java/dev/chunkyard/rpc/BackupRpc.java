package dev.chunkyard.rpc;

import com.google.common.base.Enums;
import com.google.protobuf.Empty;
import dev.chunkyard.access.Scope;
import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.backup.restore.Arrival;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.command.StagedSnapshot;
import dev.chunkyard.command.TakeSnapshot;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.transfer.StagingArea;
import dev.chunkyard.v1.BackupServiceGrpc;
import dev.chunkyard.v1.RestoreWorldRequest;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes in a world that was restored from a backup. */
public final class BackupRpc extends BackupServiceGrpc.BackupServiceImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(BackupRpc.class);

    private final StagingArea area;
    private final Catalogue catalogue;
    private final WorldAdmin admin;

    public BackupRpc(StagingArea area, Catalogue catalogue, WorldAdmin admin) {
        this.area = area;
        this.catalogue = catalogue;
        this.admin = admin;
    }

    @Override
    public StreamObserver<RestoreWorldRequest> restoreWorld(StreamObserver<Empty> response) {
        return new Upload(Caller.current(), response);
    }

    private static StagedSnapshot snapshot(RestoreWorldRequest.Snapshot snapshot) {
        if (!(Enums.getIfPresent(Snapshot.Cause.class, snapshot.getCause().toUpperCase(Locale.ROOT))
                                .orNull()
                        instanceof Snapshot.Cause cause)
                || cause == Snapshot.Cause.SEED)
            throw Refusal.invalid(Names.quote(snapshot.getCause()) + " is no cause of a snapshot");
        return StagedSnapshot.newBuilder()
                .setName(snapshot.getName())
                .setTakenMillis(snapshot.getTakenMillis())
                .setCause(TakeSnapshot.Cause.valueOf(cause.name()))
                .putAllSky(snapshot.getSkyMap())
                .build();
    }

    /** gRPC calls it one message at a time, and reads the next only when the last is on disk. */
    private final class Upload implements StreamObserver<RestoreWorldRequest> {
        private final Caller caller;
        private final StreamObserver<Empty> response;
        private RestoreWorldRequest.Start start = RestoreWorldRequest.Start.getDefaultInstance();
        private @Nullable Arrival arrival;
        private boolean ended;

        Upload(Caller caller, StreamObserver<Empty> response) {
            this.caller = caller;
            this.response = response;
        }

        @Override
        public void onNext(RestoreWorldRequest request) {
            attempt(() -> {
                if (request.hasStart() == (arrival != null)) throw outOfOrder();
                if (request.hasStart()) start = request.getStart();
                // Each time, since a token can lose its rights while its stream is open.
                caller.require(Scope.ADMIN, start.getName());
                if (arrival == null) {
                    List<StagedSnapshot> snapshots = start.getSnapshotsList().stream()
                            .map(BackupRpc::snapshot)
                            .toList();
                    arrival = new Arrival(
                            area,
                            catalogue,
                            admin,
                            new Arrival.Request(start.getName(), start.getBytes(), start.getSkyMap(), snapshots));
                } else if (request.hasLink()) {
                    arrival.link(request.getLink().getPath(), request.getLink().getSameAs());
                } else {
                    if (!request.getPiece().getPath().isEmpty())
                        arrival.begin(request.getPiece().getPath());
                    arrival.append(request.getPiece().getData().toByteArray());
                }
            });
        }

        @Override
        public void onCompleted() {
            attempt(() -> {
                if (arrival == null) throw outOfOrder();
                caller.require(Scope.ADMIN, start.getName());
                if (!start.getDryRun()) arrival.finish();
                end();
                response.onNext(Empty.getDefaultInstance());
                response.onCompleted();
            });
        }

        @Override
        public void onError(Throwable cause) {
            end();
        }

        private void attempt(DiskAction step) {
            try {
                if (!ended) step.run();
            } catch (IOException | RuntimeException e) {
                end();
                response.onError(Statuses.of(e).asRuntimeException());
            }
        }

        private void end() {
            ended = true;
            try (var _ = arrival) {
                arrival = null;
            } catch (IOException e) {
                LOG.warn("Could not close a file of a restore that was given up: {}", e.toString());
            }
        }

        private static Refusal outOfOrder() {
            return Refusal.invalid("a restore is one start, and then pieces and links");
        }
    }
}
