package dev.chunkyard.rpc;

import com.google.protobuf.UnsafeByteOperations;
import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.command.Fields;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.v1.ChangedLight;
import dev.chunkyard.v1.ChunkUpdate;
import dev.chunkyard.v1.CommittedEdit;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.SectionLevels;
import dev.chunkyard.v1.WatchRequest;
import dev.chunkyard.v1.WatchResponse;
import dev.chunkyard.v1.WatchedWorld;
import dev.chunkyard.watch.FeedUpdate;
import dev.chunkyard.watch.Watch;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One Watch stream: requests change what it follows, and a thread of its own sends the news. */
final class WatchCall implements StreamObserver<WatchRequest> {
    private final Catalogue catalogue;
    private final Function<Dimension, Watch> opener;
    private final Caller caller;
    private final Outbox<WatchResponse> out;
    private final CompletableFuture<DimensionName> named = new CompletableFuture<>();
    private final CompletableFuture<@Nullable Watch> opened = new CompletableFuture<>();
    private volatile @Nullable Status ending;

    WatchCall(
            Catalogue catalogue,
            Function<Dimension, Watch> opener,
            Caller caller,
            StreamObserver<WatchResponse> response,
            Set<WatchCall> all) {
        this.catalogue = catalogue;

        this.opener = opener;
        this.caller = caller;
        all.add(this);
        out = new Outbox<>(response, () -> end(Status.CANCELLED));
        out.start(caller, (_, _) -> {
            try {
                sendUntilEnded();
            } finally {
                opened.complete(null);
                all.remove(this);
            }
        });
    }

    @Override
    public void onNext(WatchRequest request) {
        named.complete(request.getDimension());
        if (!(opened.join() instanceof Watch watch)) return;
        try {
            request.getRemoveList().forEach(chunk -> watch.remove(new ChunkPos(chunk.getX(), chunk.getZ())));
            request.getAddList()
                    .forEach(chunk ->
                            watch.add(Wire.pos(chunk.getX(), chunk.getZ()), chunk.getVersion(), chunk.getLightHash()));
            if (request.getBarrier() != 0) watch.barrier(request.getBarrier());
        } catch (Refusal e) {
            end(Statuses.of(e));
        }
    }

    @Override
    public void onError(Throwable failure) {
        end(Status.CANCELLED);
    }

    @Override
    public void onCompleted() {
        end(Status.OK);
    }

    /** Ends the stream if its token no longer covers it, without waiting for news to send. */
    void checkRights() {
        try {
            caller.requireToken();
            if (named.state() == Future.State.SUCCESS)
                caller.require(Scope.READ, named.resultNow().getWorld().getName());
        } catch (StatusRuntimeException e) {
            end(e.getStatus());
        }
    }

    void end(Status status) {
        ending = status;
        named.completeExceptionally(status.asRuntimeException());
        if (opened.getNow(null) instanceof Watch watch) watch.close();
    }

    private void sendUntilEnded() throws IOException {
        DimensionName name = Futures.await(named);
        try (World world = caller.open(catalogue, name.getWorld(), Scope.READ)) {
            Dimension dimension = world.dimension(name.getDimension());
            caller.shard().beginWatch(name.getWorld().getName());
            try (Watch watch = opener.apply(dimension)) {
                opened.complete(watch);
                while (ending == null) {
                    List<FeedUpdate> news = watch.next();
                    // A token can lose its rights while its stream is open.
                    caller.require(Scope.READ, world.name());
                    if (!news.isEmpty()) out.send(response(dimension, news, name.getCompactVoid()));
                }
            } finally {
                caller.shard().endWatch(name.getWorld().getName());
            }
        }
        if (ending instanceof Status status && !status.isOk()) throw status.asRuntimeException();
    }

    private WatchResponse response(Dimension dimension, List<FeedUpdate> news, boolean compactVoid) {
        WatchResponse.Builder response = WatchResponse.newBuilder();
        for (FeedUpdate item : news) {
            switch (item) {
                case FeedUpdate.OfWorld world -> {
                    WatchedWorld.Builder watched = response.getWorldBuilder()
                            .setRollbacks(world.rollbacks())
                            .setReplacedAt(dimension.world().notes().replacedAt())
                            .setTagsChanged(world.tagsChanged());
                    for (Claims.Held held : world.claims()) {
                        if (held.claim().area() == null
                                || held.claim().area().dimension().equals(dimension.key()))
                            watched.addClaims(Wire.claim(held, caller.shard().connection()));
                    }
                }
                case FeedUpdate.Barrier(long number) -> response.setBarrier(number);
                case FeedUpdate.Edit edit ->
                    update(response, edit.pos())
                            .setEdit(CommittedEdit.newBuilder()
                                    .setVersion(edit.version())
                                    .setEdit(Fields.of(edit.edit())));
                case FeedUpdate.Light light -> {
                    ChangedLight.Builder changed = update(response, light.pos())
                            .getLightBuilder()
                            .setLightHash(dimension.world().salted(light.light().hash()));
                    light.skySections()
                            .forEach(y -> changed.addSky(levels(y, light.light().sky(y))));
                    light.blockSections()
                            .forEach(y ->
                                    changed.addBlock(levels(y, light.light().block(y))));
                }
                case FeedUpdate.Whole whole ->
                    update(response, whole.pos())
                            .setWhole(Wire.loaded(dimension, whole.pos(), whole.chunk(), compactVoid));
            }
        }
        return response.build();
    }

    private static ChunkUpdate.Builder update(WatchResponse.Builder response, ChunkPos pos) {
        return response.addUpdatesBuilder().setX(pos.x()).setZ(pos.z());
    }

    private static SectionLevels levels(int y, byte[] levels) {
        return SectionLevels.newBuilder()
                .setY(y)
                .setLevels(UnsafeByteOperations.unsafeWrap(levels, 0, ChunkLight.isUniform(levels) ? 1 : levels.length))
                .build();
    }
}
