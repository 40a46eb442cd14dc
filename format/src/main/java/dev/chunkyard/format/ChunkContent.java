package dev.chunkyard.format;

import java.util.Map;

/** The parts of a chunk that an edit can change. Edits compare these, and so need not know the chunks that apply them. */
public interface ChunkContent {
    int minSection();

    /** The section above the highest. */
    int endSection();

    /** Any section: air beyond the chunk's height. */
    SectionData section(int y);

    /** By block cell (see {@link Cells}). */
    Map<Integer, BlockEntity> entities();

    Map<String, Nbt> tags();
}
