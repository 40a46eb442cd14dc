package dev.chunkyard.rpc;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.access.Scope;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.commit.Commits;
import dev.chunkyard.commit.ReadPromises;
import dev.chunkyard.commit.SaveResult;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Limits;
import dev.chunkyard.load.Loaded;
import dev.chunkyard.load.Loads;
import dev.chunkyard.metrics.Histograms;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.v1.BatchLoadRequest;
import dev.chunkyard.v1.BatchLoadResponse;
import dev.chunkyard.v1.BatchSaveRequest;
import dev.chunkyard.v1.ChunkCoordinates;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.LoadRequest;
import dev.chunkyard.v1.LoadResponse;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.SaveId;
import dev.chunkyard.v1.SaveRequest;
import dev.chunkyard.v1.SaveResponse;
import dev.chunkyard.v1.WatchRequest;
import dev.chunkyard.v1.WatchResponse;
import dev.chunkyard.watch.Watch;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Loads, saves and watches. */
public final class ChunkRpc extends ChunkServiceGrpc.ChunkServiceImplBase {
    private static final int STREAMED_CHUNKS = 64;

    private final Catalogue catalogue;
    private final Loads loads;
    private final Commits commits;
    private final Feed feed;
    private final Claims claims;
    private final Background background;
    private final Shards shards;
    private final Timer loadTimes;
    private final Timer saveTimes;
    private final Map<LoadedChunk.Outcome, Counter> loaded = new EnumMap<>(LoadedChunk.Outcome.class);
    private final Set<WatchCall> watches = ConcurrentHashMap.newKeySet();

    public ChunkRpc(
            Catalogue catalogue,
            Loads loads,
            Commits commits,
            Feed feed,
            Claims claims,
            Background background,
            Shards shards,
            MeterRegistry registry) {
        this.catalogue = catalogue;
        this.loads = loads;
        this.commits = commits;
        this.feed = feed;
        this.claims = claims;
        this.background = background;
        this.shards = shards;
        loadTimes = Histograms.timer(registry, "chunkyard.load", "One Load or BatchLoad call");
        saveTimes = Histograms.timer(registry, "chunkyard.save", "One Save or BatchSave call, until it is durable");
        for (var outcome : EnumSet.range(LoadedChunk.Outcome.FOUND, LoadedChunk.Outcome.UNAVAILABLE)) {
            loaded.put(
                    outcome,
                    Counter.builder("chunkyard.loaded.chunks")
                            .description("Chunks in loads")
                            .tag("outcome", outcome.name().toLowerCase(Locale.ROOT))
                            .register(registry));
        }
    }

    @Override
    public void load(LoadRequest request, StreamObserver<LoadResponse> response) {
        Calls.unary(response, caller -> {
            BatchLoadResponse batch = load(caller, request.getDimension(), List.of(request.getChunk()), false);
            return LoadResponse.newBuilder()
                    .setChunk(batch.getChunks(0))
                    .setRollbacks(batch.getRollbacks())
                    .build();
        });
    }

    @Override
    public void batchLoad(BatchLoadRequest request, StreamObserver<BatchLoadResponse> response) {
        Calls.unary(response, caller -> {
            boolean large = request.getChunksCount() > STREAMED_CHUNKS;
            if (large) caller.shard().beginLargeLoad();
            try {
                return load(caller, request.getDimension(), request.getChunksList(), request.getAhead());
            } finally {
                if (large) caller.shard().endLargeLoad();
            }
        });
    }

    @Override
    public void loadAll(DimensionName request, StreamObserver<BatchLoadResponse> response) {
        Calls.streaming(response, (caller, out) -> {
            try (World world = caller.open(catalogue, request.getWorld(), Scope.READ)) {
                Dimension dimension = world.dimension(request.getDimension());
                for (RegionPos region : loads.regions(dimension, Box.EVERYWHERE)) {
                    List<ChunkPos> chunks = loads.slots(dimension, region, Box.EVERYWHERE);
                    for (int sent = 0; sent < chunks.size(); ) {
                        BatchLoadResponse batch = load(
                                caller,
                                dimension,
                                chunks.subList(sent, Math.min(chunks.size(), sent + STREAMED_CHUNKS)),
                                request.getCompactVoid());
                        sent += batch.getChunksCount();
                        out.send(batch);
                    }
                }
            }
        });
    }

    @Override
    public void save(SaveRequest request, StreamObserver<SaveResponse> response) {
        batchSave(
                BatchSaveRequest.newBuilder()
                        .setDimension(request.getDimension())
                        .setId(request.getId())
                        .setDataVersion(request.getDataVersion())
                        .addChunks(request.getChunk())
                        .build(),
                response);
    }

    @Override
    public void batchSave(BatchSaveRequest request, StreamObserver<SaveResponse> response) {
        Calls.unary(response, caller -> {
            long start = System.nanoTime();
            int bytes = request.getSerializedSize();
            shards.admit(caller.shard(), bytes);
            try (World world = caller.open(catalogue, request.getDimension().getWorld(), Scope.WRITE)) {
                SaveResult answer = commits.save(
                        caller.shard().accountToSave(request.getChunksCount()),
                        world.dimension(request.getDimension().getDimension()),
                        batch(caller, request));
                time(saveTimes, start, request.getChunksCount());
                return Wire.response(answer);
            } finally {
                shards.leave(caller.shard(), bytes);
            }
        });
    }

    @Override
    public StreamObserver<WatchRequest> watch(StreamObserver<WatchResponse> response) {
        Caller caller = Caller.current();
        return new WatchCall(
                catalogue,
                dimension -> Watch.open(dimension, caller.account(), feed, loads, claims),
                caller,
                response,
                watches);
    }

    /** Ends the watches that a change to the tokens has left without their rights. */
    public void checkWatchRights() {
        watches.forEach(WatchCall::checkRights);
    }

    /** Ends the watches, which would otherwise keep a stopping server waiting. Their clients come back by themselves. */
    public void endWatches(String why) {
        watches.forEach(watch -> watch.end(Status.UNAVAILABLE.withDescription(why)));
    }

    private BatchLoadResponse load(Caller caller, DimensionName name, List<ChunkCoordinates> wanted, boolean ahead)
            throws IOException {
        try (World world = caller.open(catalogue, name.getWorld(), Scope.READ)) {
            checkBatchSize(wanted.size());
            Dimension dimension = world.dimension(name.getDimension());
            List<ChunkPos> chunks = new ArrayList<>(wanted.size());
            for (ChunkCoordinates chunk : wanted) chunks.add(Wire.pos(chunk.getX(), chunk.getZ()));
            if (!ahead) return load(caller, dimension, chunks, name.getCompactVoid());
            if (!commits.promise(dimension, chunks)) return BatchLoadResponse.getDefaultInstance();
            return load(caller, dimension, chunks, name.getCompactVoid()).toBuilder()
                    .setPromisedMillis((int) ReadPromises.LENGTH.toMillis())
                    .build();
        }
    }

    private BatchLoadResponse load(Caller caller, Dimension dimension, List<ChunkPos> chunks, boolean compactVoid)
            throws IOException {
        long start = System.nanoTime();
        BatchLoadResponse.Builder response =
                BatchLoadResponse.newBuilder().setRollbacks(dimension.world().rollbacks());
        List<Loaded> answers = loads.load(caller.account(), dimension, chunks, compactVoid);
        for (int i = 0; i < answers.size(); i++) {
            LoadedChunk chunk = Wire.loaded(dimension, chunks.get(i), answers.get(i), compactVoid);
            requireNonNull(loaded.get(chunk.getOutcome())).increment();
            response.addChunks(chunk);
        }
        time(loadTimes, start, chunks.size());
        return response.build();
    }

    private static Batch batch(Caller caller, BatchSaveRequest request) {
        checkBatchSize(request.getChunksCount());
        SaveId id = request.getId();
        if (id.getSequence() < 1) throw Refusal.invalid("a save needs a sequence number, from 1");
        return new Batch(
                new Batch.Id(
                        caller.connection(),
                        id.getSequence(),
                        Math.min(id.getOldestUnanswered(), id.getSequence()),
                        id.getAgeMillis()),
                caller.shard().name(),
                request.getDataVersion(),
                request.getChunksList().stream().map(Wire::item).toList(),
                request.getWorldTags().toByteArray(),
                request.getWorldFence());
    }

    private static void checkBatchSize(int chunks) {
        if (chunks > Limits.BATCH_CHUNKS)
            throw Refusal.tooLarge("a batch may hold at most " + Limits.BATCH_CHUNKS + " chunks, not " + chunks);
    }

    private void time(Timer timer, long start, int chunks) {
        long nanos = Histograms.lap(timer, start) - start;
        // A large batch is slow by itself, and says nothing of what a player feels.
        if (chunks > 4) return;
        background.observeRequest(nanos);
    }
}
