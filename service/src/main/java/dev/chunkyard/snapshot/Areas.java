package dev.chunkyard.snapshot;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import java.util.List;

/** The blocks that lie in any of some boxes. */
record Areas(List<Box> boxes) {
    boolean contains(ChunkPos chunk, int cell) {
        for (Box box : boxes) if (box.contains(chunk, cell)) return true;
        return false;
    }

    boolean touches(ChunkPos chunk) {
        return boxes.stream().anyMatch(box -> box.touches(chunk));
    }

    /** Whether one box holds the whole chunk. */
    boolean covers(ChunkData chunk) {
        return boxes.stream().anyMatch(box -> box.covers(chunk));
    }

    /** Only the boxes that reach into a chunk. */
    Areas at(ChunkPos chunk) {
        return new Areas(boxes.stream().filter(box -> box.touches(chunk)).toList());
    }

    Box span() {
        return boxes.stream().reduce(Box::span).orElseThrow();
    }
}
