package dev.chunkyard.region;

import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.VoidChunk;
import org.jspecify.annotations.Nullable;

/** What a stored chunk was found to be. An open region remembers it, so that later loads can skip the inflating. */
public sealed interface Verdict {
    Verdict ABSENT = new Absent();
    Verdict UNLIT = new Unlit(null);

    /** Not stored, or unfinished. */
    record Absent() implements Verdict {}

    /** Finished, but not to be served before it is lit. */
    record Unlit(@Nullable VoidChunk asVoid) implements Verdict {}

    /** Can be served as it is. */
    record Lit(long version, long lightHash, @Nullable VoidChunk asVoid) implements Verdict {}

    /** Damaged or too old. */
    record Unusable(Decoded.Unusable cause) implements Verdict {}

    /** The chunk in its short form, if it is void. */
    static @Nullable VoidChunk asVoid(Verdict verdict) {
        return switch (verdict) {
            case Lit lit -> lit.asVoid();
            case Unlit unlit -> unlit.asVoid();
            case Absent _, Unusable _ -> null;
        };
    }

    static Verdict of(ChunkData chunk, @Nullable ChunkLight light) {
        VoidChunk asVoid = VoidChunk.of(chunk, light);
        return light == null ? new Unlit(asVoid) : new Lit(chunk.version(), light.hash(), asVoid);
    }

    static Verdict of(Decoded decoded) {
        return switch (decoded) {
            case Decoded.Absent _ -> ABSENT;
            case Decoded.Unusable cause -> new Unusable(cause);
            case Decoded.Finished(ChunkData chunk, ChunkLight light, boolean _) -> of(chunk, light);
        };
    }
}
