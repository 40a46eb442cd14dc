package dev.chunkyard.load;

import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.VoidChunk;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The outcome of loading one chunk. */
public sealed interface Loaded {
    /** The chunk with its light. The NBT of a void one is made only when it is asked for. */
    record Found(
            Supplier<Payload> nbt,
            long version,
            long lightHash,
            @Nullable VoidChunk asVoid) implements Loaded {
        private static final int VOID_BYTES = 400;

        public Payload payload() {
            return nbt.get();
        }

        /** About what it takes in an answer. */
        public int bytes() {
            return asVoid != null ? VOID_BYTES : payload().bytes().length;
        }
    }

    /** Not stored, or unfinished. */
    record Absent() implements Loaded {}

    /** Damaged or too old. */
    record Unusable(Decoded.Unusable cause) implements Loaded {}

    /** Could not be read just now. */
    record Unavailable(String cause) implements Loaded {}
}
