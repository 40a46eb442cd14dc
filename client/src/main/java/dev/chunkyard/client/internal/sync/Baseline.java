package dev.chunkyard.client.internal.sync;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.Payload;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A chunk's content in little heap: compressed bytes, and the few edits since. Immutable. */
public final class Baseline {
    private static final int EDITS = 16;
    private static final int CELLS = 1024;

    private final ChunkPos pos;
    private final List<ChunkEdit> since;

    /** Exactly one of these two is set. */
    private final @Nullable Payload bytes;

    private final @Nullable ChunkData uncompressed;

    /** Spares a chunk that is being built on a decoding for each edit, and costs no heap past the next collection. */
    private volatile @Nullable WeakReference<ChunkData> decoded;

    private Baseline(ChunkPos pos, @Nullable Payload bytes, List<ChunkEdit> since, @Nullable ChunkData uncompressed) {
        this.pos = pos;
        this.bytes = bytes;
        this.since = since;
        this.uncompressed = uncompressed;
    }

    public static Baseline of(ChunkPos pos, Payload bytes) {
        return new Baseline(pos, bytes, List.of(), null);
    }

    public static Baseline of(ChunkData chunk) {
        return of(chunk.pos(), ChunkEncoder.encodeBare(chunk)).knowing(chunk);
    }

    /** A world's tags, as a chunk without sections. They may have names that no chunk's NBT could hold. */
    public static Baseline ofTags(Map<String, Nbt> tags) {
        return uncompressed(ChunkData.of(new ChunkPos(0, 0), 0, 0, List.of(), Map.of(), tags));
    }

    /** For a chunk that takes next to no heap as it is. */
    public static Baseline uncompressed(ChunkData chunk) {
        return new Baseline(chunk.pos(), null, List.of(), chunk);
    }

    /** This baseline, told what it decodes to. */
    @CanIgnoreReturnValue
    public Baseline knowing(ChunkData chunk) {
        decoded = new WeakReference<>(chunk);
        return this;
    }

    public ChunkData chunk() {
        if (uncompressed != null) return uncompressed;
        if (decoded instanceof WeakReference<ChunkData> cache && cache.get() instanceof ChunkData kept) return kept;
        ChunkData chunk =
                ChunkDecoder.finished(requireNonNull(bytes), pos, false).chunk();
        for (ChunkEdit edit : since) chunk = chunk.with(edit);
        knowing(chunk);
        return chunk;
    }

    Payload bytes() {
        return bytes != null && since.isEmpty() ? bytes : ChunkEncoder.encodeBare(chunk());
    }

    Baseline with(ChunkEdit edit) {
        return edit.isEmpty() ? this : with(edit, chunk().with(edit));
    }

    /** For a caller that has the result already. */
    Baseline with(ChunkEdit edit, ChunkData result) {
        if (uncompressed != null) return result.sections().isEmpty() ? uncompressed(result) : of(result);
        if (since.size() == EDITS || edit.size() > CELLS) return of(result);
        return new Baseline(
                        pos,
                        bytes,
                        Stream.concat(since.stream(), Stream.of(edit)).toList(),
                        null)
                .knowing(result);
    }
}
