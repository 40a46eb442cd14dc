package dev.chunkyard.region;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.Decoded;

/** What a stored chunk was found to be. An open region remembers it, so that later loads can skip the inflating. */
public sealed interface Verdict {
    Verdict ABSENT = new Absent();
    Verdict UNLIT = new Unlit();

    /** Not stored, or unfinished. */
    record Absent() implements Verdict {}

    /** Finished, but not to be served before it is lit. */
    record Unlit() implements Verdict {}

    /** Can be served as it is. */
    record Lit(long version, long lightHash) implements Verdict {}

    /** Damaged or too old. */
    record Unusable(Decoded.Unusable cause) implements Verdict {}

    static Verdict of(Decoded decoded) {
        return switch (decoded) {
            case Decoded.Absent _ -> ABSENT;
            case Decoded.Unusable cause -> new Unusable(cause);
            case Decoded.Finished(ChunkData chunk, ChunkLight light, boolean _) ->
                light == null ? UNLIT : new Lit(chunk.version(), light.hash());
        };
    }
}
