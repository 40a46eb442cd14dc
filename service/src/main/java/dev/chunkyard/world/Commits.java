package dev.chunkyard.world;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.format.BlockTable;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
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
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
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
            List<ChunkPos> positions = batch.chunks().stream()
                    .filter(item -> !item.ofWorldTags())
                    .map(Batch.Item::pos)
                    .toList();
            Answer answer =
                    new Commit(account, dimension, positions, batch).run(merge -> merge.merge(batch, workers, account));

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
        return new Commit(account, dimension, chunks, null)
                .run(merge -> merge.rewrite(chunks, rewrite::apply, workers, account));
    }

    /** From now until {@link #endRollback}, refuses every shard's change inside an area. */
    public void beginRollback(World world, List<String> dimensions, Box area) throws IOException {
        world.changeNotes(notes -> notes.rollingBack(dimensions, area));
    }

    /** From now on, refuses the changes inside the area that shards made before they heard of this call. */
    public void endRollback(World world) throws IOException {
        world.changeNotes(WorldNotes::rolledBack);
        catalogue.changed(world);
        feed.worldChanged(world.ref(), false);
    }

    /** Adds an empty dimension, unless the world has it. */
    public void createDimension(World world, String name, boolean hasSky) throws IOException {
        room.checkDisk();
        world.createDimension(name, hasSky);
        catalogue.changed(world);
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
        Answer judge(BatchMerge merge) throws IOException;
    }

    /** One batch on its way to the journal. */
    private final class Commit {
        private final Workers.Account account;
        private final Dimension dimension;
        private final World world;
        private final List<ChunkPos> positions;
        private final @Nullable Batch batch;
        private final Map<ChunkPos, CachedChunk> chunks = new TreeMap<>();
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
            dimension.checkRoom();

            room.checkDisk();
            Uninterruptibles.sleepUninterruptibly(workers.restBefore(account));
            room.awaitMemory();
            positions.forEach(pos -> chunks.computeIfAbsent(pos, _ -> cache.pin(dimension, pos)));
            try {
                Answer answer = orderUnderMergeLocks(step);
                if (synced != null) Futures.await(synced);
                watch.lap(CommitMetrics.Phase.SYNC);
                return answer;
            } finally {
                chunks.values().forEach(cache::unpin);
            }
        }

        private Answer orderUnderMergeLocks(Step step) throws IOException {
            List<ReentrantLock> locks = chunks.values().stream()
                    .map(chunk -> chunk.merging)
                    .collect(Collectors.toCollection(ArrayList::new));
            if (batch != null
                    && (batch.worldTags().length > 0 || batch.chunks().stream().anyMatch(Batch.Item::ofWorldTags)))
                locks.add(world.tags.merging);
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
            BatchMerge merge = new BatchMerge(cache, dimension, chunks, seen, world.notes(), clock.millis());
            Answer answer = step.judge(merge);
            List<ChunkCommit> merged = merge.commits();
            Map<String, Nbt> tags = merge.tags();
            JournalRecord.Save save = describe(
                    merged,
                    tags == null
                            ? new byte[0]
                            : EditCodec.encode(ChunkEdit.ofTags(Change.between(world.tags.ordered(), tags))),
                    answer);

            byte[] record = RecordCodec.encode(save);
            watch.lap(CommitMetrics.Phase.MERGE);
            boolean ordered = underRegionSemaphores(() -> claims.ifUnchanged(world, seen, () -> {
                for (ChunkCommit chunk : merged) chunk.chunk().ordered = chunk.result();
                if (tags != null) world.tags.order(tags);

                synced = journal.appendQuietly(record, () -> publish(save, merged, tags));
            }));
            if (!ordered) return null;
            metrics.count(answer, merge.refusedCells());
            return answer;
        }

        private JournalRecord.Save describe(List<ChunkCommit> merged, byte[] tagEdit, Answer answer) {
            List<JournalRecord.SavedChunk> saved = new ArrayList<>();
            long bytes = answer.bytes() + tagEdit.length;
            for (ChunkCommit chunk : merged) {
                Payload origin = chunk.origin();
                for (ChunkCommit.Edit edit : chunk.edits()) {
                    saved.add(new JournalRecord.SavedChunk(
                            chunk.chunk().pos(), edit.version(), origin, chunk.generated(), edit.bytes()));
                    bytes += 64 + edit.bytes().length + (origin == null ? 0 : origin.bytes().length);
                    origin = null;
                }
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
                    tagEdit,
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
        private void publish(JournalRecord.Save save, List<ChunkCommit> merged, @Nullable Map<String, Nbt> tags) {
            if (!merged.isEmpty()) dimension.noteChunks();
            lighting.publish(merged);
            if (tags != null) {
                world.tags.show(tags);
                feed.worldChanged(world.ref(), true);
            }
            if (!save.chunks().isEmpty() || tags != null) catalogue.changed(world);
            if (save.answered() != null) answers.remember(save.answered());
        }
    }
}
