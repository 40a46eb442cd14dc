package dev.chunkyard.client;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.ChunkCoordinates;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.ChunkUpdate;
import dev.chunkyard.v1.WatchRequest;
import dev.chunkyard.v1.WatchResponse;
import dev.chunkyard.v1.WatchedChunk;
import dev.chunkyard.v1.WatchedWorld;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a Watch stream open for one instance, through restarts, and hands what it brings to the chunks. */
final class Follower {
    private static final int CHUNKS_A_MESSAGE = 4096;
    private static final int REMEMBERED_REMOVALS = 4096;
    private static final long RECONNECT_NANOS = 200_000_000;
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);

    private final Link link;
    private final Target target;
    private final Consumer<WatchedWorld> worldNews;
    private final Map<ChunkPos, LiveChunk> chunks = new ConcurrentHashMap<>();
    private final Set<LiveChunk> withNews = ConcurrentHashMap.newKeySet();

    /** Updates for these may still be on their way, and must not be taken for a reloaded chunk's. */
    @GuardedBy("this")
    private final LinkedHashSet<ChunkPos> removed = new LinkedHashSet<>();

    @GuardedBy("this")
    private @Nullable ClientCallStreamObserver<WatchRequest> stream;

    private volatile boolean stopped;
    private volatile boolean failing;

    Follower(Link link, Target target, Consumer<WatchedWorld> worldNews) {
        this.link = link;
        this.target = target;
        this.worldNews = worldNews;
    }

    Collection<LiveChunk> chunks() {
        return chunks.values();
    }

    @Nullable
    LiveChunk at(ChunkPos pos) {
        return chunks.get(pos);
    }

    /** The chunks with updates to apply. Whoever applies them removes them first. */
    Set<LiveChunk> withNews() {
        return withNews;
    }

    synchronized void add(LiveChunk chunk) {
        WatchedChunk watched = chunk.watchFromHere(removed.remove(chunk.tracked.pos()));
        chunks.put(chunk.tracked.pos(), chunk);
        send(WatchRequest.newBuilder().addAdd(watched));
    }

    synchronized void remove(LiveChunk chunk) {
        ChunkPos pos = chunk.tracked.pos();
        if (!chunks.remove(pos, chunk)) return;
        withNews.remove(chunk);
        removed.add(pos);
        if (removed.size() > REMEMBERED_REMOVALS) removed.removeFirst();
        send(WatchRequest.newBuilder()
                .addRemove(ChunkCoordinates.newBuilder().setX(pos.x()).setZ(pos.z())));
    }

    synchronized void askForWhole(LiveChunk chunk) {
        if (chunk.equals(chunks.get(chunk.tracked.pos())) && !chunk.isAwaitingWhole())
            send(WatchRequest.newBuilder().addAdd(chunk.watchFromHere(true)));
    }

    synchronized void connect() {
        if (stopped) return;
        stream = (ClientCallStreamObserver<WatchRequest>)
                ChunkServiceGrpc.newStub(link.channel()).watch(new Listener());
        removed.clear();
        send(WatchRequest.newBuilder().setDimension(target.name()));
        for (List<LiveChunk> some : chunks.values().stream()
                .gather(Gatherers.windowFixed(CHUNKS_A_MESSAGE))
                .toList()) {
            send(WatchRequest.newBuilder()
                    .addAllAdd(some.stream()
                            .map(chunk -> chunk.watchFromHere(false))
                            .toList()));
        }
    }

    synchronized void stop() {
        stopped = true;
        if (stream != null) stream.cancel("the instance is gone", null);
        stream = null;
    }

    @GuardedBy("this")
    private void send(WatchRequest.Builder request) {
        if (stream != null) stream.onNext(request.build());
    }

    private void reconnect(Throwable cause) {
        if (stopped || link.isClosed()) return;
        Status.Code code = Status.fromThrowable(cause).getCode();
        if (code == Status.Code.NOT_FOUND) {
            LOG.error("No longer following {}: {}", target, Link.explain(cause));
            return;
        }
        if (!failing)
            LOG.warn("Lost the feed of {}, and will catch up when it is back: {}", target, Link.explain(cause));
        failing = true;
        Thread.startVirtualThread(() -> {
            link.pause(code == Status.Code.UNAVAILABLE ? RECONNECT_NANOS : RECONNECT_NANOS * 10);
            try {
                connect();
            } catch (RuntimeException e) {
                reconnect(e);
            }
        });
    }

    /** Runs on the network's thread, so it only queues. */
    private final class Listener implements StreamObserver<WatchResponse> {
        @Override
        public void onNext(WatchResponse response) {
            failing = false;
            if (response.hasWorld()) worldNews.accept(response.getWorld());
            for (ChunkUpdate update : response.getUpdatesList()) {
                if (!(chunks.get(new ChunkPos(update.getX(), update.getZ())) instanceof LiveChunk chunk)) continue;
                if (chunk.offer(update)) withNews.add(chunk);
                else askForWhole(chunk);
            }
        }

        @Override
        public void onError(Throwable cause) {
            reconnect(cause);
        }

        @Override
        public void onCompleted() {
            reconnect(Status.UNAVAILABLE.withDescription("the server ended it").asRuntimeException());
        }
    }
}
