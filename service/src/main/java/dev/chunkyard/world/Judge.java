package dev.chunkyard.world;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Merge;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.TagFile;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Decides what one batch does to each of its chunks, against their latest ordered state. It changes nothing. */
final class Judge {
    /** The most heap that the chunks of one batch may take. */
    private static final long BATCH_HEAP_BYTES = 128L << 20;

    private final ChunkCache cache;
    private final Dimension dimension;
    private final ClaimSet claims;
    private final long nowMillis;
    private final AtomicInteger sections = new AtomicInteger();
    private final AtomicLong heapBytes = new AtomicLong();
    private final AtomicInteger conflicts = new AtomicInteger();

    Judge(ChunkCache cache, Dimension dimension, ClaimSet claims, long nowMillis) {
        this.cache = cache;
        this.dimension = dimension;
        this.claims = claims;
        this.nowMillis = nowMillis;
    }

    /** The cells that were refused so far. */
    int conflicts() {
        return conflicts.get();
    }

    /** A shard's change. A fault in it fails this chunk alone. */
    Merged chunk(CachedChunk chunk, Batch batch, Batch.Item item) throws IOException {
        if (!load(chunk)) return failed(chunk, requireNonNull(chunk.unusable).explanation());
        try {
            return merge(chunk, batch, item);
        } catch (FormatException e) {
            // It may have inflated to the limit before it failed, and a batch of those would hold a worker for a
            // minute.
            if (item.origin() != null)
                checkHeap(heapBytes.addAndGet(
                        Math.min(2L * Limits.CHUNK_BYTES, 2000L * item.origin().bytes().length)));
            return failed(chunk, "cannot be saved: " + e.getMessage());
        }
    }

    /** The server's own change, which no claim bars. */
    Merged rewrite(CachedChunk chunk, Commits.Rewrite rewrite) throws IOException {
        if (!load(chunk)) return failed(chunk, requireNonNull(chunk.unusable).explanation());
        ChunkData stored = chunk.ordered;
        ChunkData wanted = rewrite.apply(chunk.pos(), stored);
        if (wanted == null) return Merged.unchanged(chunk, Answer.Part.NOTHING);
        if (stored == null)
            return accept(chunk, wanted, ChunkEncoder.encodeBare(wanted), false, ChunkEdit.NONE, 0, new byte[0], false);
        return accept(chunk, stored, null, false, ChunkEdit.between(stored, wanted), 0, new byte[0], false);
    }

    /** The world's tags afterwards, the accepted edit, and the answer. */
    @SuppressWarnings("ArrayRecordComponent")
    record Tags(@Nullable Map<String, Nbt> result, byte[] accepted, Answer.Part answer) {
        static final Tags UNCHANGED = new Tags(null, new byte[0], Answer.Part.NOTHING);
    }

    Tags tags(Batch batch) throws IOException {
        if (batch.worldTags().length == 0) return Tags.UNCHANGED;
        Map<String, Nbt> stored = dimension.world().tags.ordered();
        ClaimSet.Bar bar = claims.barOnTags(batch.id().connection(), batch.worldFence());
        try {
            Merge merge = Merge.ofTags(stored, EditCodec.decode(batch.worldTags()), bar != null);
            Map<String, Nbt> result = Change.apply(stored, merge.accepted().tags());
            TagFile.checkLimits(result);
            Answer.Part answer = new Answer.Part(
                    bar == null ? Answer.Outcome.MERGED : bar.outcome(),
                    0,
                    refused(merge),
                    false,
                    bar == null ? "" : bar.problem());
            return merge.accepted().isEmpty()
                    ? new Tags(null, new byte[0], answer)
                    : new Tags(result, EditCodec.encode(merge.accepted()), answer);
        } catch (FormatException e) {
            return new Tags(
                    null,
                    new byte[0],
                    Answer.Part.failure(
                            Answer.Outcome.FAILED,
                            "the tags of " + dimension.world() + " cannot be saved: "
                                    + Names.printable(requireNonNull(e.getMessage()))));
        }
    }

    private Merged merge(CachedChunk chunk, Batch batch, Batch.Item item) {
        ChunkEdit edit = item.edit().length == 0 ? ChunkEdit.NONE : EditCodec.decode(item.edit());
        if (sections.addAndGet(edit.sections().size()) > Limits.BATCH_SECTIONS) {
            throw new Refusal(
                    Refusal.Kind.TOO_LARGE, "a batch may touch at most " + Limits.BATCH_SECTIONS + " sections");
        }
        ChunkData stored = chunk.ordered;
        boolean existed = stored != null && item.origin() != null;
        Payload origin = stored == null ? item.origin() : null;
        if (stored == null) {
            if (origin == null)
                return Merged.unchanged(
                        chunk,
                        Answer.Part.failure(
                                Answer.Outcome.MISSING, dimension.describe(chunk.pos()) + " is not stored"));
            stored = fromOrigin(origin, chunk.pos(), item.generated());
            charge(stored);
        }
        ClaimSet.Bar bar = claims.barOn(dimension.key(), chunk.pos(), batch.id().connection(), item.fence());
        List<Box> barred = bar != null
                ? List.of(Box.EVERYWHERE)
                : dimension.world().notes().rolledBackSince(item.rollbacks(), dimension.key());
        Merge merge = Merge.of(stored, edit, existed, barred);
        if (bar != null)
            return Merged.unchanged(
                    chunk, new Answer.Part(bar.outcome(), stored.version(), refused(merge), existed, bar.problem()));
        return accept(
                chunk,
                stored,
                origin,
                item.generated(),
                merge.accepted(),
                batch.dataVersion(),
                refused(merge),
                existed);
    }

    /** The first stored form of a new chunk. */
    static ChunkData fromOrigin(Payload origin, ChunkPos pos, boolean generated) {
        ChunkData chunk = ChunkDecoder.finished(origin, pos, false).chunk();
        return generated ? chunk.asGenerated() : chunk;
    }

    private Merged accept(
            CachedChunk chunk,
            ChunkData stored,
            @Nullable Payload origin,
            boolean generated,
            ChunkEdit accepted,
            int writer,
            byte[] refused,
            boolean existed) {
        if (accepted.isEmpty() && origin == null)
            return Merged.unchanged(
                    chunk, new Answer.Part(Answer.Outcome.MERGED, stored.version(), refused, existed, ""));
        long version = Math.max(origin == null ? stored.version() + 1 : 1, nowMillis);
        ChunkData result = stored.commit(accepted, version, writer);
        result.checkLimits();
        boolean changesLight = accepted.changesLight()
                || result.sections().size() != stored.sections().size();
        return new Merged(
                chunk,
                result,
                origin,
                generated,
                EditCodec.encode(accepted),
                changesLight,
                new Answer.Part(Answer.Outcome.MERGED, version, refused, existed, ""));
    }

    private byte[] refused(Merge merge) {
        if (merge.refused().isEmpty()) return new byte[0];
        conflicts.addAndGet(merge.refused().size());
        return EditCodec.encode(merge.refused());
    }

    /** False if the chunk is unusable. */
    private boolean load(CachedChunk chunk) throws IOException {
        checkHeap(heapBytes.get());
        cache.load(chunk);
        if (chunk.ordered instanceof ChunkData stored) charge(stored);
        return chunk.unusable == null;
    }

    private void charge(ChunkData chunk) {
        checkHeap(heapBytes.addAndGet(chunk.heapBytes()));
    }

    private static void checkHeap(long bytes) {
        if (bytes > BATCH_HEAP_BYTES)
            throw new Refusal(
                    Refusal.Kind.TOO_LARGE,
                    "the chunks of a batch may take at most " + (BATCH_HEAP_BYTES >> 20) + " MiB");
    }

    private Merged failed(CachedChunk chunk, String problem) {
        return Merged.unchanged(
                chunk,
                Answer.Part.failure(
                        Answer.Outcome.FAILED, dimension.describe(chunk.pos()) + " " + Names.printable(problem)));
    }
}
