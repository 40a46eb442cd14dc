package dev.chunkyard.load;

import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;

/** The outcome of loading one chunk. */
public sealed interface Loaded {
    /** The chunk's NBT, with its light. */
    record Found(Payload payload, long version, long lightHash) implements Loaded {}

    /** Not stored, or unfinished. */
    record Absent() implements Loaded {}

    /** Damaged or too old. */
    record Unusable(Decoded.Unusable cause) implements Loaded {}

    /** Could not be read just now. */
    record Unavailable(String cause) implements Loaded {}
}
