package dev.chunkyard.world;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Limits;
import dev.chunkyard.journal.Journal;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionSemaphore;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Workers;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The write path. A commit judges its edits outside the region semaphores, holding only a merge lock on each of its
 * chunks. Inside the semaphores it checks that the claims are as it saw them, takes its place in the journal and swaps
 * the ordered state. It becomes visible, and is answered, when that place is synced.
 */
public final class Commits {
    /** The server's own change to a chunk. */
    public interface Rewrite {
        /** What the chunk should hold, or null to leave it. {@code stored} is null for an absent chunk. */
        @Nullable
        ChunkData apply(ChunkPos pos, @Nullable ChunkData stored) throws IOException;
    }

    /** For a smaller change, the hand-over to a worker would cost more than the merge. */
    private static final int INLINE_BYTES = 2048;

    private static final int SLICE_CHUNKS = 8;
    private static final Logger LOG = LoggerFactory.getLogger(Commits.class);

    private final Catalogue catalogue;
    private final ChunkCache cache;
    private final Regions regions;
    private final Journal journal;
    private final Claims claims;
    private final Answers answers;
    private final Lighting lighting;
    private final Feed feed;
    private final Workers workers;
    private final Room room;
    private final InstantSource clock;
    private final CommitMetrics metrics;

    Commits(
            Catalogue catalogue,
            ChunkCache cache,
            Regions regions,
            Journal journal,
            Claims claims,
            Answers answers,
            Lighting lighting,
            Feed feed,
            Workers workers,
            Room room,
            InstantSource clock,
            MeterRegistry registry) {
        this.catalogue = catalogue;
        this.cache = cache;
        this.regions = regions;
        this.journal = journal;
        this.claims = claims;
        this.answers = answers;
        this.lighting = lighting;
        this.feed = feed;
        this.workers = workers;
        this.room = room;
        this.clock = clock;
        this.metrics = new CommitMetrics(registry);
    }

    /** Saves a shard's batch, or repeats the answer that it had. Returns once that is durable. */
    public Answer save(Workers.Account account, Dimension dimension, Batch batch) throws IOException {
        checkGameVersion(batch.dataVersion());
        return answers.once(batch.id(), () -> {
            Answer answer = new Commit(
                            account,
                            dimension,
                            batch.chunks().stream().map(Batch.Item::pos).toList(),
                            batch)
                    .run((judge, chunk, index) ->
                            judge.chunk(chunk, batch, batch.chunks().get(index)));
            answer.chunks().stream()
                    .filter(part -> part.outcome() == Answer.Outcome.FAILED)
                    .findFirst()
                    .ifPresent(part ->
                            LOG.warn("Refused a save from shard {}: {}", Names.quote(batch.shard()), part.problem()));
            return answer;
        });
    }

    /** Changes chunks as one batch, whoever has claimed them. */
    public Answer rewrite(Workers.Account account, Dimension dimension, List<ChunkPos> chunks, Rewrite rewrite)
            throws IOException {
        return new Commit(account, dimension, chunks, null).run((judge, chunk, _) -> judge.rewrite(chunk, rewrite));
    }

    /** From now on, refuses the edits inside an area that shards made before they heard of this call. */
    public void beginRollback(Dimension dimension, Box area) throws IOException {
        dimension.world().noteRollback(dimension.key(), area);
        feed.worldChanged(dimension.world().ref(), false);
    }

    /** Refuses a shard whose blocks the server could not light. */
    public static void checkGameVersion(int dataVersion) {
        if (dataVersion <= BlockTable.dataVersion()) return;
        throw new Refusal(
                Refusal.Kind.PRECONDITION,
                "this shard's Minecraft (DataVersion " + dataVersion + ") is newer than the server knows ("
                        + BlockTable.dataVersion() + "); upgrade the Chunkyard server first");
    }

    private interface Step {
        Merged apply(Judge judge, CachedChunk chunk, int index) throws IOException;
    }

    /** One batch on its way to the journal. */
    private final class Commit {
        private final Workers.Account account;
        private final Dimension dimension;
        private final World world;
        private final List<ChunkPos> positions;
        private final @Nullable Batch batch;
        private final List<CachedChunk> chunks = new ArrayList<>();
        private final CommitMetrics.Stopwatch watch = metrics.start();
        private @Nullable CompletableFuture<@Nullable Void> synced;

        Commit(Workers.Account account, Dimension dimension, List<ChunkPos> positions, @Nullable Batch batch) {
            this.account = account;
            this.dimension = dimension;
            this.world = dimension.world();
            this.positions = positions;
            this.batch = batch;
        }

        Answer run(Step step) throws IOException {
            if (positions.size() > Limits.BATCH_CHUNKS)
                throw new Refusal(
                        Refusal.Kind.TOO_LARGE, "a batch may hold at most " + Limits.BATCH_CHUNKS + " chunks");
            if (new HashSet<>(positions).size() < positions.size())
                throw new Refusal(Refusal.Kind.INVALID, "a batch names a chunk twice");
            room.checkDisk();
            Uninterruptibles.sleepUninterruptibly(workers.restBefore(account));
            room.awaitMemory();
            positions.forEach(pos -> chunks.add(cache.pin(dimension, pos)));
            try {
                Answer answer = orderUnderMergeLocks(step);
                if (synced != null) Futures.await(synced);
                watch.lap(CommitMetrics.Phase.SYNC);
                return answer;
            } finally {
                chunks.forEach(cache::unpin);
            }
        }

        private Answer orderUnderMergeLocks(Step step) throws IOException {
            List<ReentrantLock> locks = chunks.stream()
                    .sorted(Comparator.comparing(CachedChunk::pos))
                    .map(chunk -> chunk.merging)
                    .collect(Collectors.toCollection(ArrayList::new));
            if (batch != null && batch.worldTags().length > 0) locks.add(world.tags.merging);
            locks.forEach(ReentrantLock::lock);
            try {
                watch.lap(CommitMetrics.Phase.QUEUE);
                while (true) {
                    if (judgeAndOrder(step) instanceof Answer answer) return answer;
                }
            } finally {
                locks.forEach(ReentrantLock::unlock);
                if (synced != null) journal.push();
            }
        }

        /** Null if the claims changed meanwhile. */
        private @Nullable Answer judgeAndOrder(Step step) throws IOException {
            ClaimSet seen = claims.of(world.ref());
            Judge judge = new Judge(cache, dimension, seen, clock.millis());
            List<Merged> merged = chunks.size() == 1 && batch != null && batch.bytes() <= INLINE_BYTES
                    ? List.of(step.apply(judge, chunks.getFirst(), 0))
                    : workers.map(
                            account,
                            IntStream.range(0, chunks.size()).boxed().toList(),
                            SLICE_CHUNKS,
                            i -> step.apply(judge, chunks.get(i), i));
            Judge.Tags tags = batch == null ? Judge.Tags.UNCHANGED : judge.tags(batch);
            Answer answer = new Answer(merged.stream().map(Merged::answer).toList(), tags.answer(), world.rollbacks());
            JournalRecord.Save save = describe(merged, tags, answer);
            byte[] record = RecordCodec.encode(save);
            watch.lap(CommitMetrics.Phase.MERGE);
            boolean ordered = underRegionSemaphores(() -> claims.ifUnchanged(world, seen, () -> {
                for (Merged chunk : merged) {
                    if (chunk.result() != null) chunk.chunk().ordered = chunk.result();
                }
                if (tags.result() != null) world.tags.order(tags.result());
                synced = journal.appendQuietly(record, () -> publish(save, merged, tags));
            }));
            if (!ordered) return null;
            metrics.count(answer, judge.conflicts());
            return answer;
        }

        private JournalRecord.Save describe(List<Merged> merged, Judge.Tags tags, Answer answer) {
            List<JournalRecord.SavedChunk> saved = new ArrayList<>();
            long bytes = answer.bytes() + tags.accepted().length;
            for (Merged chunk : merged) {
                if (!(chunk.result() instanceof ChunkData result)) continue;
                saved.add(new JournalRecord.SavedChunk(
                        result.pos(), result.version(), chunk.origin(), chunk.generated(), chunk.accepted()));
                bytes += 64
                        + chunk.accepted().length
                        + (chunk.origin() == null ? 0 : chunk.origin().bytes().length);
            }
            if (bytes > Limits.MESSAGE_BYTES - (1 << 20)) {
                throw new Refusal(
                        Refusal.Kind.TOO_LARGE,
                        "a batch with its answer may take at most " + ((Limits.MESSAGE_BYTES >> 20) - 1) + " MiB");
            }
            return new JournalRecord.Save(
                    world.ref(),
                    dimension.key(),
                    batch == null ? 0 : batch.dataVersion(),
                    saved,
                    tags.accepted(),
                    batch == null
                            ? null
                            : new JournalRecord.Answered(
                                    batch.id().connection(),
                                    clock.millis(),
                                    batch.id().oldestUnanswered(),
                                    Map.of(batch.id().sequence(), answer)));
        }

        private boolean underRegionSemaphores(BooleanSupplier step) {
            List<RegionFile> files = positions.stream()
                    .map(RegionPos::of)
                    .distinct()
                    .sorted()
                    .map(region -> regions.borrow(dimension.regions(), region))
                    .toList();
            List<RegionSemaphore.Hold> holds = new ArrayList<>(files.size());
            try {
                for (RegionFile file : files) holds.add(file.semaphore().take(RegionSemaphore.Operation.COMMIT));
                watch.split(CommitMetrics.Phase.LOCK_WAIT);
                return step.getAsBoolean();
            } finally {
                holds.forEach(RegionSemaphore.Hold::close);

                watch.lap(CommitMetrics.Phase.LOCK_HOLD);
                files.forEach(RegionFile::close);
            }
        }

        /** In the journal's order. */
        private void publish(JournalRecord.Save save, List<Merged> merged, Judge.Tags tags) {
            lighting.publish(merged);
            if (tags.result() != null) {
                world.tags.show(tags.result());
                feed.worldChanged(world.ref(), true);
            }
            if (!save.chunks().isEmpty() || tags.result() != null) catalogue.changed(world);
            if (save.answered() != null) answers.remember(save.answered());
        }
    }
}
