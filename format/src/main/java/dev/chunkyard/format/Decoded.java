package dev.chunkyard.format;

import org.jspecify.annotations.Nullable;

/** What stored bytes turned out to be. */
public sealed interface Decoded {
    /**
     * A chunk that can be played.
     *
     * @param light null if it has none that can be trusted
     * @param storesSky whether the bytes held any sky light
     */
    record Finished(ChunkData chunk, @Nullable ChunkLight light, boolean storesSky) implements Decoded {}

    /** No chunk, or one that the game had not finished generating. */
    record Absent() implements Decoded {}

    /** A chunk that must be neither served nor replaced. */
    sealed interface Unusable extends Decoded {
        /** The cause and the remedy, to follow the chunk's name in a message. */
        String explanation();
    }

    /** A chunk from before Minecraft 1.18. */
    record TooOld(int dataVersion) implements Unusable {
        @Override
        public String explanation() {
            return "is from before Minecraft 1.18 (DataVersion " + dataVersion
                    + "); upgrade the world with the game's --forceUpgrade, then import it again";
        }
    }

    /** Bytes that are not the chunk that they should be. */
    record Damaged(String reason) implements Unusable {
        @Override
        public String explanation() {
            return "is damaged: " + reason + "; its bytes are kept, see `chunkyard verify` and `chunkyard repair`";
        }
    }
}
