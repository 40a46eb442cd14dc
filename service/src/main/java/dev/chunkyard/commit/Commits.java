package dev.chunkyard.commit;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.command.Actor;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CommitSave;
import dev.chunkyard.command.ConnectionAnswers;
import dev.chunkyard.command.CreateDimension;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.LoggedAnswer;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionSemaphore;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.state.AnswerTable;
import dev.chunkyard.state.ChunkCommit;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.writeback.Backpressure;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The write path. A commit is merged outside the region semaphores, with only a merge lock on each of its chunks. Inside
 * them it takes its place in the log, if the rules that it was judged by still hold. It is answered once it is applied.
 */
public final class Commits {
    private static final Logger LOG = LoggerFactory.getLogger(Commits.class);

    private record Request(UUID connection, long sequence) {}

    private interface Judgement {
        SaveResult of(BatchMerge merge) throws IOException;
    }

    private final Map<Request, CompletableFuture<SaveResult>> underWay = new ConcurrentHashMap<>();
    private final CommitMetrics metrics;
    private final Proposer proposer;
    private final CommandLog log;
    private final AnswerTable answers;
    private final ChunkCache cache;
    private final Regions regions;
    private final Workers workers;
    private final Backpressure backpressure;
    private final InstantSource clock;

    public Commits(
            Proposer proposer,
            CommandLog log,
            AnswerTable answers,
            ChunkCache cache,
            Regions regions,
            Workers workers,
            Backpressure backpressure,
            InstantSource clock,
            MeterRegistry registry) {
        this.proposer = proposer;
        this.log = log;
        this.answers = answers;
        this.cache = cache;
        this.regions = regions;
        this.workers = workers;
        this.backpressure = backpressure;
        this.clock = clock;
        metrics = new CommitMetrics(registry);
    }

    /** Saves a shard's batch, or repeats the answer that it had. Returns once that is durable. */
    public SaveResult save(Workers.Account account, Dimension dimension, Batch batch) throws IOException {
        checkGameVersion(batch.dataVersion());
        Request request = new Request(batch.id().connection(), batch.id().sequence());
        CompletableFuture<SaveResult> mine = new CompletableFuture<>();
        if (underWay.putIfAbsent(request, mine) instanceof CompletableFuture<SaveResult> earlier)
            return Futures.await(earlier);
        try {
            SaveResult result = saveOnce(account, dimension, batch);
            mine.complete(result);
            return result;
        } catch (Throwable e) {
            mine.completeExceptionally(e);
            throw e;
        } finally {
            underWay.remove(request);
        }
    }

    /** Changes chunks as one batch, whoever has claimed them. */
    public SaveResult rewrite(
            Workers.Account account, Dimension dimension, List<ChunkPos> chunks, Rewrite rewrite, Actor actor)
            throws IOException {
        return new Commit(proposer.pending(dimension.world()), dimension, null)
                .run(account, chunks, merge -> merge.rewrite(chunks, rewrite, actor, workers, account));
    }

    /** Adds an empty dimension, unless the world has it. */
    public void createDimension(Dimension dimension, boolean hasSky) throws IOException {
        if (dimension.exists()) return;
        backpressure.checkDisk();
        dimension.checkLimit();
        World world = dimension.world();
        proposer.commitRule(
                world,
                Command.newBuilder()
                        .setCreateDimension(CreateDimension.newBuilder()
                                .setWorld(Fields.of(world.id()))
                                .setDimension(dimension.key())
                                .setHasSky(hasSky)
                                .setReplacedAt(world.notes().replacedAt())),
                pending -> !pending.hasChunks(dimension) && !dimension.exists());
    }

    /** As {@link ReadPromises#give}. A save that failed with its term may still commit, and is no longer announced. */
    public boolean promise(Dimension dimension, List<ChunkPos> chunks) throws IOException {
        if (!proposer.promises().give(dimension, chunks)) return false;
        proposer.confirm();
        return true;
    }

    /** Returns once nothing that was read ahead of a world before this call can still be used. */
    public void outlastPromises(World world) {
        proposer.promises().announce(world).close();
    }

    /** Refuses a shard whose blocks the server could not light. */
    public static void checkGameVersion(int dataVersion) {
        if (dataVersion <= BlockTable.dataVersion()) return;
        throw Refusal.precondition(
                "this shard's Minecraft (DataVersion " + dataVersion + ") is newer than the server knows ("
                        + BlockTable.dataVersion() + "); upgrade the Chunkyard server first");
    }

    private SaveResult saveOnce(Workers.Account account, Dimension dimension, Batch batch) throws IOException {
        // First, so that the table has the answers of all earlier terms.
        PendingWrites pending = proposer.pending(dimension.world());
        Batch.Id id = batch.id();
        long firstSent = id.ageMillis() > 0 ? clock.millis() - id.ageMillis() : Long.MAX_VALUE;
        if (answers.find(id.connection(), id.sequence(), firstSent) instanceof LoggedAnswer first)
            return SaveResult.of(first);
        List<ChunkPos> positions = batch.chunks().stream()
                .filter(item -> !item.ofWorldTags())
                .map(Batch.Item::pos)
                .toList();
        SaveResult result = new Commit(pending, dimension, batch)
                .run(account, positions, merge -> merge.merge(batch, workers, account));
        result.chunks().stream()
                .filter(part -> part.outcome() == SaveResult.Outcome.FAILED)
                .findFirst()
                .ifPresent(part ->
                        LOG.warn("Refused a save from shard {}: {}", Names.quote(batch.shard()), part.problem()));
        return result;
    }

    /** One batch on its way to the log. */
    private final class Commit {
        private final World world;
        private final Map<ChunkPos, CachedChunk> chunks = new TreeMap<>();
        private final CommitMetrics.Stopwatch watch = metrics.start();
        private final PendingWrites pending;
        private final Dimension dimension;
        private final @Nullable Batch batch;

        Commit(PendingWrites pending, Dimension dimension, @Nullable Batch batch) {
            this.pending = pending;
            this.dimension = dimension;
            this.batch = batch;
            world = dimension.world();
        }

        SaveResult run(Workers.Account account, List<ChunkPos> positions, Judgement judgement) throws IOException {
            if (positions.size() > Limits.BATCH_CHUNKS)
                throw Refusal.tooLarge("a batch may hold at most " + Limits.BATCH_CHUNKS + " chunks");
            if (!positions.isEmpty()) dimension.checkLimit();
            backpressure.checkDisk();
            Uninterruptibles.sleepUninterruptibly(workers.restBefore(account));
            backpressure.awaitMemory(world);
            positions.forEach(pos -> chunks.computeIfAbsent(pos, _ -> cache.pin(dimension, pos)));
            try (var _ = proposer.promises().announce(dimension, positions)) {
                CompletableFuture<SaveResult> applied = orderUnderMergeLocks(judgement);
                log.push();
                SaveResult result = Futures.await(applied);
                watch.lap(CommitMetrics.Phase.SYNC);
                return result;
            } finally {
                chunks.values().forEach(cache::unpin);
            }
        }

        private CompletableFuture<SaveResult> orderUnderMergeLocks(Judgement judgement) throws IOException {
            List<Lock> locks =
                    chunks.values().stream().map(CachedChunk::merging).collect(Collectors.toCollection(ArrayList::new));
            if (batch != null && batch.changes().stream().anyMatch(Batch.Item::ofWorldTags))
                locks.add(pending.tagMerge(world));
            locks.forEach(Lock::lock);
            try {
                watch.lap(CommitMetrics.Phase.QUEUE);
                if (judgeAndOrder(judgement) instanceof CompletableFuture<SaveResult> applied) return applied;
                // The second time the rules wait for the merge, so that nothing can starve it.
                try (var _ = pending.keepRules(world.id())) {
                    return requireNonNull(judgeAndOrder(judgement));
                }
            } finally {
                locks.forEach(Lock::unlock);
            }
        }

        /** Null if the rules changed meanwhile, in a way that matters to this batch. */
        private @Nullable CompletableFuture<SaveResult> judgeAndOrder(Judgement judgement) throws IOException {
            WriteRules rules = pending.rules(world);
            BatchMerge merge = new BatchMerge(cache, dimension, chunks, pending, rules, clock.millis());
            SaveResult result = judgement.of(merge);
            List<ChunkCommit> commits = merge.commits();
            CommandLog.Proposal proposal =
                    log.prepare(command(commits, merge.tags(), result), new ChunkCommit.Merged(commits));
            Map<CachedChunk, ChunkData> results = new HashMap<>();
            for (ChunkCommit commit : commits)
                results.put(requireNonNull(chunks.get(commit.result().pos())), commit.result());
            watch.lap(CommitMetrics.Phase.MERGE);
            CompletableFuture<Boolean> applied;
            try (var _ = pending.keepRules(world.id())) {
                pending.checkWritable(world);
                if (batch != null && !rules.judgesAlike(pending.rules(world), dimension.key(), batch)) return null;
                try (var _ = takeRegionSemaphores()) {
                    applied = pending.orderSave(world, results, merge.tags(), proposal);
                }
            }
            metrics.count(result, merge.refusedCells());
            return applied.thenApply(_ -> result);
        }

        private Command command(List<ChunkCommit> commits, @Nullable Map<String, Nbt> tags, SaveResult result)
                throws IOException {
            CommitSave.Builder save = CommitSave.newBuilder()
                    .setWorld(Fields.of(world.id()))
                    .setDimension(dimension.key())
                    .setReplacedAt(world.notes().replacedAt());
            commits.forEach(commit -> save.addChunks(commit.write()));
            if (tags != null)
                save.setTagEdit(
                        Fields.of(EditCodec.encode(ChunkEdit.ofTags(Change.between(pending.tags(world), tags)))));
            if (batch != null) {
                Batch.Id id = batch.id();
                save.setWriter(batch.dataVersion())
                        .setAnswered(ConnectionAnswers.newBuilder()
                                .setConnection(Fields.of(id.connection()))
                                .setAtMillis(clock.millis())
                                .setFloor(id.oldestUnanswered())
                                .addAnswers(result.logged(id.sequence())));
            }
            Command command = Command.newBuilder()
                    .setCommitSave(save)
                    .setAtMillis(clock.millis())
                    .build();
            if (command.getSerializedSize() <= Limits.MESSAGE_BYTES - (1 << 20)) return command;
            throw Refusal.tooLarge(
                    "a batch with its answer may take at most " + ((Limits.MESSAGE_BYTES >> 20) - 1) + " MiB");
        }

        private Closeable takeRegionSemaphores() {
            List<RegionFile> files = chunks.keySet().stream()
                    .map(RegionPos::of)
                    .distinct()
                    .sorted()
                    .map(region -> regions.borrow(dimension.regions(), region))
                    .toList();
            List<RegionSemaphore.Hold> holds = files.stream()
                    .map(file -> file.semaphore().take(RegionSemaphore.Operation.COMMIT))
                    .toList();
            watch.split(CommitMetrics.Phase.LOCK_WAIT);
            return () -> {
                holds.forEach(RegionSemaphore.Hold::close);
                watch.lap(CommitMetrics.Phase.LOCK_HOLD);
                files.forEach(RegionFile::close);
            };
        }
    }
}
