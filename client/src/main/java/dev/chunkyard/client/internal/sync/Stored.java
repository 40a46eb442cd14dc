package dev.chunkyard.client.internal.sync;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.Payload;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the server is known to hold of a chunk.
 *
 * @param version of {@code content}
 * @param ahead answered saves that the feed has not brought yet, oldest first. Others' edits may lie between them
 * @param followed whether the feed brings every commit. If not, an answered save goes straight into {@code content}
 */
public record Stored(Baseline content, Origin origin, long version, List<Answered> ahead, boolean followed) {
    /** Where the content came from. */
    public enum Origin {
        SERVER,
        /** A generator. It is stored even if nobody edits it. */
        GENERATED,
        /** Nowhere: the chunk was absent and began empty, or as a failed generator left it. */
        VOID,
        /** The game's chunk itself, which this loader did not load. It may be stored only where nothing is. */
        FOREIGN
    }

    /** Values that the server had at a version. */
    record Answered(long version, ChunkEdit values) {}

    private static final int MOST_AHEAD = 64;

    public static Stored of(Baseline content, Origin origin, long version) {
        return new Stored(content, origin, version, List.of(), false);
    }

    public Stored from(Origin other) {
        return new Stored(content, other, version, ahead, followed);
    }

    public Stored following() {
        return new Stored(content, origin, version, ahead, true);
    }

    /** The newest known value of every cell. */
    public ChunkData latest() {
        ChunkData chunk = content.chunk();
        for (Answered save : ahead) chunk = chunk.with(save.values());
        return chunk;
    }

    /** What a save must bring along if the server lacks the chunk. */
    public Payload asOrigin() {
        return ahead.isEmpty() ? content.bytes() : ChunkEncoder.encodeBare(latest());
    }

    /** {@code result} is {@link #latest} with these values, if the caller has it. */
    Stored answered(long at, ChunkEdit values, @Nullable ChunkData result) {
        if (values.isEmpty() || (followed && at <= version)) return this;
        if (!followed) {
            Baseline moved = result == null ? content.with(values) : content.with(values, result);
            return new Stored(moved, origin, Math.max(at, version), ahead, false);
        }
        List<Answered> saves = new ArrayList<>(ahead);
        if (saves.size() == MOST_AHEAD) {
            saves.clear();
            saves.add(new Answered(ahead.getLast().version(), ChunkEdit.between(content.chunk(), latest())));
        }
        saves.add(new Answered(at, values));
        return new Stored(content, origin, version, saves, true);
    }

    Stored committed(long at, ChunkEdit edit) {
        return at <= version ? this : new Stored(content.with(edit), origin, at, after(at), followed);
    }

    /** A version that goes back means that the server's files were put back, or rewritten by an editor. */
    Stored replaced(long at, Baseline whole) {
        return new Stored(whole, Origin.SERVER, at, at < version ? List.of() : after(at), followed);
    }

    /** The world has been given other content, whose versions start afresh. */
    public Stored withoutHistory() {
        return new Stored(content, origin, version, List.of(), followed);
    }

    private List<Answered> after(long at) {
        return ahead.stream().filter(save -> save.version() > at).toList();
    }
}
