package dev.chunkyard.repair;

import dev.chunkyard.format.ChunkPos;
import org.jspecify.annotations.Nullable;

/**
 * One fault in a region, and what was done about it.
 *
 * @param chunk null if the fault is the whole region's
 * @param remedy null if nothing was done
 */
public record Damage(
        @Nullable ChunkPos chunk,
        Kind kind,
        String detail,
        @Nullable Remedy remedy) {
    /** repair.proto explains each. */
    public enum Kind {
        HEADER,
        POINTER,
        OVERLAP,
        MISPLACED,
        UNDECODABLE,
        IO,
        UNCHECKED
    }

    /** repair.proto explains each. */
    public enum Remedy {
        REWRITTEN,
        SALVAGED,
        LOST
    }

    Damage after(Remedy done) {
        return new Damage(chunk, kind, detail, done);
    }

    /** For a header, which cannot say how many chunks there were. */
    Damage afterFinding(int chunks) {
        return new Damage(
                chunk,
                kind,
                detail + "; chunks found without it: " + chunks,
                chunks == 0 ? Remedy.LOST : Remedy.SALVAGED);
    }
}
