package dev.chunkyard.commit;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.command.Actor;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Merge;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.state.ChunkCommit;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World.Dimension;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides what one batch does to its chunks and the world's tags, against their ordered state. It changes nothing. */
final class BatchMerge {
    /** The most heap that the chunks of one batch may take. */
    private static final long BATCH_HEAP_BYTES = 128L << 20;

    /** For a smaller change, the hand-over to a worker would cost more than the merge. */
    private static final int INLINE_BYTES = 2048;

    private static final int SLICE_CHUNKS = 8;
    private static final List<Box> EVERYWHERE = List.of(Box.EVERYWHERE);

    /** What became of one change, and how many of its cells were refused. */
    private record Judged(SaveResult.Part answer, int refusedCells) {
        static Judged of(SaveResult.Outcome outcome, long version, ChunkEdit refused, boolean existed, String problem) {
            byte[] bytes = refused.isEmpty() ? new byte[0] : EditCodec.encode(refused);
            return new Judged(new SaveResult.Part(outcome, version, bytes, existed, problem, false), refused.size());
        }

        static Judged failure(SaveResult.Outcome outcome, String problem, boolean invalid) {
            return new Judged(new SaveResult.Part(outcome, 0, new byte[0], false, problem, invalid), 0);
        }

        boolean isWhole() {
            return answer.outcome() == SaveResult.Outcome.MERGED && refusedCells == 0;
        }
    }

    private final ChunkCache cache;
    private final Dimension dimension;
    private final Map<ChunkPos, CachedChunk> chunks;
    private final PendingWrites pending;
    private final WriteRules rules;
    private final long nowMillis;
    private final AtomicInteger sections = new AtomicInteger();
    private final AtomicLong heapBytes = new AtomicLong();
    private final Map<Integer, Judged> judged = new ConcurrentHashMap<>();
    private final Map<ChunkPos, ChunkCommit> commits = new ConcurrentHashMap<>();

    /** Only one strand touches them. */
    private volatile @Nullable Map<String, Nbt> tags;

    /** The caller has pinned the chunks, and holds their merge locks. */
    BatchMerge(
            ChunkCache cache,
            Dimension dimension,
            Map<ChunkPos, CachedChunk> chunks,
            PendingWrites pending,
            WriteRules rules,
            long nowMillis) {
        this.cache = cache;
        this.dimension = dimension;
        this.chunks = chunks;
        this.pending = pending;
        this.rules = rules;
        this.nowMillis = nowMillis;
    }

    /** Judges a shard's changes. A fault in one fails only that one, and its group. */
    SaveResult merge(Batch batch, Workers workers, Workers.Account account) throws IOException {
        List<Batch.Item> items = batch.changes();

        List<List<List<Integer>>> strands = Strands.of(items);
        Workers.Step<List<List<Integer>>, Boolean> judge = strand -> {
            for (List<Integer> unit : strand) judgeUnit(batch, items, unit);
            return true;
        };
        if (chunks.size() > 1 || batch.bytes() > INLINE_BYTES)
            workers.map(
                    account, strands, Math.clamp(Math.ceilDiv(strands.size(), workers.size()), 1, SLICE_CHUNKS), judge);
        else for (var strand : strands) judge.apply(strand);
        return answer(batch.chunks().size());
    }

    /** Judges the server's own changes, which nothing bars. */
    SaveResult rewrite(List<ChunkPos> positions, Rewrite rewrite, Actor actor, Workers workers, Workers.Account account)
            throws IOException {
        List<Judged> results = workers.map(
                account, positions, SLICE_CHUNKS, pos -> rewrite(requireNonNull(chunks.get(pos)), rewrite, actor));
        for (int i = 0; i < results.size(); i++) judged.put(i, results.get(i));
        return answer(positions.size());
    }

    /** The chunks that change, in order of position. */
    List<ChunkCommit> commits() {
        return chunks.keySet().stream()
                .map(commits::get)
                .filter(commit -> commit != null && commit.hasEdits())
                .toList();
    }

    /** The world's tags afterwards, or null if they stay. */
    @Nullable
    Map<String, Nbt> tags() {
        return tags;
    }

    int refusedCells() {
        return judged.values().stream().mapToInt(Judged::refusedCells).sum();
    }

    private SaveResult answer(int changes) {
        return new SaveResult(
                IntStream.range(0, changes)
                        .mapToObj(i -> requireNonNull(judged.get(i)).answer())
                        .toList(),
                judged.get(changes) instanceof Judged ofTags ? ofTags.answer() : SaveResult.Part.NOTHING,
                rules.notes().rollbackCount());
    }

    private void judgeUnit(Batch batch, List<Batch.Item> items, List<Integer> unit) throws IOException {
        if (items.get(unit.getFirst()).group() == 0) {
            judged.put(unit.getFirst(), judge(batch, items.get(unit.getFirst()), new HashMap<>()));
            return;
        }
        Map<String, Nbt> tagsBefore = tags;
        Map<ChunkPos, ChunkCommit> before = new HashMap<>();
        for (int i : unit) judged.put(i, judge(batch, items.get(i), before));
        if (unit.stream().map(judged::get).allMatch(Judged::isWhole)) return;
        before.forEach((pos, commit) -> commits.compute(pos, (_, _) -> isUnborn(commit) ? null : commit));
        if (unit.stream().anyMatch(i -> items.get(i).ofWorldTags())) tags = tagsBefore;
        for (int i : unit)
            judged.put(i, abort(items.get(i), requireNonNull(judged.get(i)).answer(), before));
    }

    /** Notes in {@code before} what the chunk was, unless it has that already. */
    private Judged judge(Batch batch, Batch.Item item, Map<ChunkPos, ChunkCommit> before) throws IOException {
        try {
            if (item.ofWorldTags()) return mergeTags(batch, item);
            CachedChunk chunk = requireNonNull(chunks.get(item.pos()));
            ChunkCommit stored = start(chunk);
            return chunk.unusable() instanceof Decoded.Unusable cause
                    ? unusable(chunk, cause)
                    : mergeChunk(batch, item, chunk, stored, before);
        } catch (FormatException e) {
            // It may have inflated to the limit before it failed, and a batch of those would hold a worker for a
            // minute.
            if (item.origin() != null)
                charge(Math.min(2L * Limits.CHUNK_BYTES, 2000L * item.origin().bytes().length));
            String what = item.ofWorldTags() ? "the tags of " + dimension.world() : dimension.describe(item.pos());
            return Judged.failure(
                    SaveResult.Outcome.FAILED,
                    what + " cannot be saved: " + Names.printable(String.valueOf(e.getMessage())),
                    true);
        }
    }

    private Judged mergeChunk(
            Batch batch,
            Batch.Item item,
            CachedChunk chunk,
            @Nullable ChunkCommit stored,
            Map<ChunkPos, ChunkCommit> before) {
        if (stored != null) before.putIfAbsent(item.pos(), stored);
        ChunkEdit edit = decode(item);
        if (sections.addAndGet(edit.sections().size()) > Limits.BATCH_SECTIONS) {
            throw Refusal.tooLarge("a batch may touch at most " + Limits.BATCH_SECTIONS + " sections");
        }
        ChunkCommit base = stored;
        if (base == null) {
            // Told that it is missing, the shard would bring back the old content as an origin.
            if (item.origin() == null && item.rollbacks() < rules.notes().replacedAt())
                throw new FormatException("the world was replaced by one that lacks this chunk");
            if (item.origin() == null)
                return Judged.failure(
                        SaveResult.Outcome.MISSING, dimension.describe(item.pos()) + " is not stored", false);
            base = ChunkCommit.creating(chunk.pos(), item.origin(), item.generated());
            charge(base.result().heapBytes());
            before.putIfAbsent(item.pos(), base);
        }
        boolean existed = existed(item, base);
        WriteRules.Bar bar = rules.barOn(dimension.key(), batch.id().connection(), item);
        Merge merge = Merge.of(
                base.result(),
                edit,
                existed,
                bar != null ? EVERYWHERE : rules.rolledBack(dimension.key(), item.rollbacks()));
        if (bar != null) return Judged.of(bar.outcome(), version(base), merge.refused(), existed, bar.problem());
        return Judged.of(
                SaveResult.Outcome.MERGED,
                accept(base, merge.accepted(), batch.dataVersion(), batch.actorOf(item)),
                merge.refused(),
                existed,
                "");
    }

    private Judged mergeTags(Batch batch, Batch.Item item) throws IOException {
        ChunkEdit edit = decode(item);
        if (!edit.sections().isEmpty()) throw new FormatException("the edit holds blocks or biomes");
        WriteRules.Bar bar = rules.barOn(dimension.key(), batch.id().connection(), item);
        Merge merge = Merge.ofTags(orderedTags(), edit, bar != null);
        if (bar != null) return Judged.of(bar.outcome(), 0, merge.refused(), false, bar.problem());
        if (!merge.accepted().isEmpty()) {
            Map<String, Nbt> result =
                    Change.apply(orderedTags(), merge.accepted().tags());
            TagFile.checkLimits(result);
            tags = result;
        }
        return Judged.of(SaveResult.Outcome.MERGED, 0, merge.refused(), false, "");
    }

    /** Refuses all of a change whose group has failed, against what was stored before the group. */
    private Judged abort(Batch.Item item, SaveResult.Part own, Map<ChunkPos, ChunkCommit> before) throws IOException {
        ChunkCommit base = item.ofWorldTags() ? null : before.get(item.pos());
        ChunkEdit refused = ChunkEdit.NONE;
        try {
            if (item.ofWorldTags())
                refused = Merge.ofTags(orderedTags(), decode(item), true).refused();
            else if (base != null)
                refused =
                        Merge.of(base.result(), decode(item), false, EVERYWHERE).refused();
        } catch (FormatException _) {
            // It has no cells to name, and has failed for that reason.
        }
        boolean merged = own.outcome() == SaveResult.Outcome.MERGED;
        return new Judged(
                new SaveResult.Part(
                        merged ? SaveResult.Outcome.ABORTED : own.outcome(),
                        base == null ? 0 : version(base),
                        refused.isEmpty() ? new byte[0] : EditCodec.encode(refused),
                        base != null && existed(item, base),
                        merged ? "a change in its group was refused or failed" : own.problem(),
                        own.invalid()),
                refused.size());
    }

    private Judged rewrite(CachedChunk chunk, Rewrite rewrite, Actor actor) throws IOException {
        ChunkCommit stored = start(chunk);
        if (chunk.unusable() instanceof Decoded.Unusable cause) return unusable(chunk, cause);
        ChunkData wanted = rewrite.apply(chunk.pos(), stored == null ? null : stored.result());
        if (wanted == null) return new Judged(SaveResult.Part.NOTHING, 0);
        long version = stored == null
                ? accept(
                        ChunkCommit.creating(chunk.pos(), ChunkEncoder.encodeBare(wanted), false),
                        ChunkEdit.NONE,
                        0,
                        actor)
                : accept(stored, ChunkEdit.between(stored.result(), wanted), 0, actor);
        return Judged.of(SaveResult.Outcome.MERGED, version, ChunkEdit.NONE, false, "");
    }

    /** Returns the chunk's version afterwards. */
    private long accept(ChunkCommit base, ChunkEdit edit, int writer, Actor actor) {
        if (edit.isEmpty() && !isUnborn(base)) return version(base);
        ChunkCommit next = base.then(edit, Math.max(version(base) + 1, nowMillis), writer, actor);
        next.result().checkLimits();
        commits.put(base.result().pos(), next);
        return version(next);
    }

    /** The chunk after the batch's earlier changes, or null if it is absent or unusable. */
    private @Nullable ChunkCommit start(CachedChunk chunk) throws IOException {
        if (commits.get(chunk.pos()) instanceof ChunkCommit earlier) return earlier;
        charge(0);
        cache.load(chunk);
        if (!(pending.chunk(chunk) instanceof ChunkData stored)) return null;
        charge(stored.heapBytes());
        ChunkCommit start = ChunkCommit.to(stored);
        commits.put(chunk.pos(), start);
        return start;
    }

    private Map<String, Nbt> orderedTags() throws IOException {
        return tags instanceof Map<String, Nbt> changed ? changed : pending.tags(dimension.world());
    }

    /** Whether the change brings an origin for a chunk that an earlier batch stored. */
    private static boolean existed(Batch.Item item, ChunkCommit base) {
        return item.origin() != null && !base.creates();
    }

    /** Whether the chunk is still only an origin, of which nothing is stored. */
    private static boolean isUnborn(ChunkCommit commit) {
        return commit.creates() && !commit.hasEdits();
    }

    private static long version(ChunkCommit commit) {
        return isUnborn(commit) ? 0 : commit.result().version();
    }

    private static ChunkEdit decode(Batch.Item item) {
        return item.edit().length == 0 ? ChunkEdit.NONE : EditCodec.decode(item.edit());
    }

    private void charge(long bytes) {
        if (heapBytes.addAndGet(bytes) > BATCH_HEAP_BYTES)
            throw Refusal.tooLarge("the chunks of a batch may take at most " + (BATCH_HEAP_BYTES >> 20) + " MiB");
    }

    private Judged unusable(CachedChunk chunk, Decoded.Unusable cause) {
        return Judged.failure(
                SaveResult.Outcome.FAILED,
                dimension.describe(chunk.pos()) + " " + Names.printable(cause.explanation()),
                false);
    }
}
