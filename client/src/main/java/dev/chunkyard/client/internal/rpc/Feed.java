package dev.chunkyard.client.internal.rpc;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.google.protobuf.ByteString;
import dev.chunkyard.client.internal.minestom.LightUpdate;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.v1.ChangedLight;
import dev.chunkyard.v1.ChunkCoordinates;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.ChunkUpdate;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.SectionLevels;
import dev.chunkyard.v1.WatchRequest;
import dev.chunkyard.v1.WatchResponse;
import dev.chunkyard.v1.WatchedChunk;
import dev.chunkyard.v1.WatchedWorld;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a Watch stream open for one instance, through restarts. It calls its listeners one at a time, on a virtual
 * thread, and reads on only when they return: what a slow shard has not taken waits at the server.
 */
public final class Feed {
    /** Hears of the world as a whole. */
    public interface Listener {
        void changed(List<ClaimCalls.Listed> claims, int rollbacks, boolean tags);

        /** The world has other content than when it was last heard of, or may have. */
        void replaced();

        /** The world has left its name, or has it again. */
        void gone(boolean gone);
    }

    /** Follows one chunk. */
    public interface Follower {
        long version();

        long lightHash();

        void committed(long version, ChunkEdit edit);

        void lit(LightUpdate light);

        void replaced(Fetched whole);
    }

    private static final int CHUNKS_A_MESSAGE = 4096;
    private static final long RECONNECT_NANOS = 200_000_000;
    private static final Executor SOON =
            CompletableFuture.delayedExecutor(5, TimeUnit.MILLISECONDS, Thread::startVirtualThread);
    private static final Logger LOG = LoggerFactory.getLogger(Feed.class);

    private final Link link;
    private final Target target;
    private final Map<ChunkPos, Follower> followers = new ConcurrentHashMap<>();

    /** Chunks that are loaded together are named in one message, which goes soon, and before any other. */
    @GuardedBy("this")
    private final List<WatchedChunk> added = new ArrayList<>();

    /** Updates for these may be on their way until the barrier is passed, and must not reach a reloaded chunk. */
    @GuardedBy("this")
    private final LinkedHashMap<ChunkPos, Long> removed = new LinkedHashMap<>();

    /** The reloaded chunks that wait for that. */
    @GuardedBy("this")
    private final Map<ChunkPos, Follower> waiting = new HashMap<>();

    @GuardedBy("this")
    private final TreeMap<Long, CompletableFuture<@Nullable Void>> barriers = new TreeMap<>();

    @GuardedBy("this")
    private long lastBarrier;

    @GuardedBy("this")
    private @Nullable ClientCallStreamObserver<WatchRequest> stream;

    private volatile boolean stopped;

    public Feed(Link link, Target target) {
        this.link = link;
        this.target = target;
    }

    public void start(Listener listener) {
        new Receiver(listener).connect();
    }

    public synchronized void add(ChunkPos pos, Follower follower) {
        if (removed.containsKey(pos)) {
            waiting.put(pos, follower);
            return;
        }
        followers.put(pos, follower);
        added.add(watched(pos, follower));
        if (added.size() == CHUNKS_A_MESSAGE) sendAdded();
        else if (added.size() == 1) SOON.execute(this::sendAdded);
    }

    public synchronized void remove(ChunkPos pos) {
        waiting.remove(pos);
        if (followers.remove(pos) == null) return;
        removed.put(pos, ++lastBarrier);
        send(WatchRequest.newBuilder()
                .setBarrier(lastBarrier)
                .addRemove(ChunkCoordinates.newBuilder().setX(pos.x()).setZ(pos.z())));
    }

    /** Completes once the listeners have had every commit from before this call, or the feed is stopped. */
    public synchronized CompletableFuture<@Nullable Void> sync() {
        return waiting.isEmpty() ? barrier() : barrier().thenCompose(_ -> barrier());
    }

    public void stop() {
        synchronized (this) {
            stopped = true;
            if (stream != null) stream.cancel("the instance is gone", null);
            stream = null;
        }
        pass(Long.MAX_VALUE);
    }

    private synchronized CompletableFuture<@Nullable Void> barrier() {
        if (stopped) return CompletableFuture.completedFuture(null);
        CompletableFuture<@Nullable Void> passed = new CompletableFuture<>();
        barriers.put(++lastBarrier, passed);
        send(WatchRequest.newBuilder().setBarrier(lastBarrier));
        return passed;
    }

    private void pass(long barrier) {
        List<CompletableFuture<@Nullable Void>> passed;
        synchronized (this) {
            while (!removed.isEmpty() && removed.firstEntry().getValue() <= barrier) {
                ChunkPos pos = removed.pollFirstEntry().getKey();
                if (waiting.remove(pos) instanceof Follower follower) add(pos, follower);
            }
            passed = List.copyOf(barriers.headMap(barrier, true).values());
            barriers.headMap(barrier, true).clear();
        }
        passed.forEach(future -> future.complete(null));
    }

    @GuardedBy("this")
    private void send(WatchRequest.Builder request) {
        sendAdded();
        if (stream != null) stream.onNext(request.build());
    }

    private synchronized void sendAdded() {
        if (stream != null && !added.isEmpty())
            stream.onNext(WatchRequest.newBuilder().addAllAdd(added).build());
        added.clear();
    }

    private static WatchedChunk watched(ChunkPos pos, Follower follower) {
        return WatchedChunk.newBuilder()
                .setX(pos.x())
                .setZ(pos.z())
                .setVersion(follower.version())
                .setLightHash(follower.lightHash())
                .build();
    }

    private static SortedMap<Integer, byte[]> levels(List<SectionLevels> sections) {
        SortedMap<Integer, byte[]> levels = new TreeMap<>();
        for (SectionLevels section : sections) {
            ByteString bytes = section.getLevels();
            levels.put(
                    section.getY(),
                    bytes.size() > 1
                            ? bytes.toByteArray()
                            : bytes.byteAt(0) == 0 ? ChunkLight.DARK : ChunkLight.BRIGHT);
        }
        return levels;
    }

    private final class Receiver implements StreamObserver<WatchResponse> {
        private final Listener listener;
        private boolean failing;
        private boolean gone;
        private int replacedAt;

        Receiver(Listener listener) {
            this.listener = listener;
        }

        void connect() {
            synchronized (Feed.this) {
                if (stopped) return;
                stream = (ClientCallStreamObserver<WatchRequest>) ChunkServiceGrpc.newStub(link.channel())
                        .withExecutor(Thread::startVirtualThread)
                        .watch(this);
                followers.putAll(waiting);
                added.clear();
                waiting.clear();
                removed.clear();
                send(WatchRequest.newBuilder().setDimension(target.wire()));
                for (var some : Iterables.partition(followers.entrySet(), CHUNKS_A_MESSAGE))
                    send(WatchRequest.newBuilder()
                            .addAllAdd(Lists.transform(some, chunk -> watched(chunk.getKey(), chunk.getValue()))));
                if (!barriers.isEmpty()) send(WatchRequest.newBuilder().setBarrier(lastBarrier));
            }
        }

        @Override
        public void onNext(WatchResponse response) {
            if (gone) listener.gone(false);
            gone = false;
            failing = false;
            if (response.hasWorld()) {
                WatchedWorld world = response.getWorld();
                listener.changed(
                        world.getClaimsList().stream()
                                .map(ClaimCalls.Listed::of)
                                .toList(),
                        world.getRollbacks(),
                        world.getTagsChanged());
                if (world.getReplacedAt() != replacedAt) listener.replaced();
                replacedAt = world.getReplacedAt();
            }
            for (ChunkUpdate update : response.getUpdatesList()) {
                ChunkPos pos = new ChunkPos(update.getX(), update.getZ());
                try {
                    if (followers.get(pos) instanceof Follower follower) deliver(update, follower);
                } catch (RuntimeException e) {
                    LOG.error("Could not take in an update of {}", target.describe(pos), e);
                }
            }
            if (response.getBarrier() != 0) pass(response.getBarrier());
        }

        /** A chunk that has become unusable stays as the shard has it. Its next save will say so. */
        private void deliver(ChunkUpdate update, Follower follower) {
            if (update.hasEdit()) {
                follower.committed(
                        update.getEdit().getVersion(),
                        EditCodec.decode(update.getEdit().getEdit().toByteArray()));
            } else if (update.hasLight()) {
                ChangedLight light = update.getLight();
                follower.lit(new LightUpdate(
                        levels(light.getSkyList()), levels(light.getBlockList()), light.getLightHash()));
            } else if (update.getWhole().getOutcome() == LoadedChunk.Outcome.FOUND
                    || update.getWhole().getOutcome() == LoadedChunk.Outcome.ABSENT) {
                follower.replaced(Fetched.of(update.getWhole(), replacedAt));
            }
        }

        @Override
        public void onCompleted() {
            onError(Status.UNAVAILABLE.withDescription("the server ended it").asRuntimeException());
        }

        @Override
        public void onError(Throwable cause) {
            if (stopped || link.isClosed()) return;
            boolean republished = Refusals.isRepublished(cause);
            if (republished) {
                LOG.debug("Following the new content of {}", target);
            } else if (Refusals.isGone(cause) && !gone) {
                LOG.error("The instance of {} is read-only now: {}", target, Link.explain(cause));
                gone = true;
                listener.gone(true);
            } else if (!failing && !link.mayBeElecting(cause)) {
                LOG.warn("Lost the feed of {}, and will catch up when it is back: {}", target, Link.explain(cause));
            }
            failing = !republished;
            boolean away = Status.fromThrowable(cause).getCode() == Status.Code.UNAVAILABLE;
            Thread.startVirtualThread(() -> {
                link.pause(away ? RECONNECT_NANOS : RECONNECT_NANOS * 10);
                try {
                    connect();
                } catch (RuntimeException e) {
                    onError(e);
                }
            });
        }
    }
}
