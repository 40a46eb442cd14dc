package dev.chunkyard.client;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Payload;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the server is known to hold of a chunk: compressed bytes, and the few edits since. Not thread-safe. */
final class Baseline {
    private static final int EDITS = 16;
    private static final int CELLS = 1024;

    private final ChunkPos pos;
    private final List<ChunkEdit> since = new ArrayList<>(0);
    private Payload bytes;

    /** Spares a chunk that is being built on a decoding for each edit, and costs no heap past the next collection. */
    private @Nullable WeakReference<ChunkData> decoded;

    Baseline(ChunkPos pos, Payload bytes) {
        this.pos = pos;
        this.bytes = bytes;
    }

    ChunkData chunk() {
        if (decoded != null && decoded.get() instanceof ChunkData kept) return kept;
        ChunkData chunk = ChunkDecoder.finished(bytes, pos, false).chunk();
        for (ChunkEdit edit : since) chunk = chunk.with(edit);
        decoded = new WeakReference<>(chunk);
        return chunk;
    }

    Payload bytes() {
        if (!since.isEmpty()) bytes = ChunkEncoder.encodeBare(chunk());
        since.clear();
        return bytes;
    }

    void advance(ChunkEdit edit) {
        if (edit.isEmpty()) return;
        since.add(edit);
        decoded = decoded != null && decoded.get() instanceof ChunkData kept
                ? new WeakReference<>(kept.with(edit))
                : null;
        if (since.size() > EDITS || edit.size() > CELLS) bytes = bytes();
    }
}
