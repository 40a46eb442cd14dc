package dev.chunkyard.client;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Payload;
import java.util.ArrayList;
import java.util.List;

/** What the server is known to hold of a chunk: compressed bytes, and the few edits since. Not thread-safe. */
final class Baseline {
    private static final int EDITS = 16;
    private static final int CELLS = 1024;

    private final ChunkPos pos;
    private final List<ChunkEdit> since = new ArrayList<>(0);
    private Payload bytes;

    Baseline(ChunkPos pos, Payload bytes) {
        this.pos = pos;
        this.bytes = bytes;
    }

    ChunkData chunk() {
        ChunkData chunk = ChunkDecoder.finished(bytes, pos, false).chunk();
        for (ChunkEdit edit : since) chunk = chunk.with(edit);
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
        if (since.size() > EDITS || edit.size() > CELLS) bytes = bytes();
    }
}
