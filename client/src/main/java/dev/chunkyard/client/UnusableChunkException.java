package dev.chunkyard.client;

/** A stored chunk is damaged, or from before Minecraft 1.18. It is neither generated afresh nor overwritten. */
public final class UnusableChunkException extends ChunkyardException {
    private final boolean tooOld;

    /** For the library's own use. */
    public UnusableChunkException(String message, boolean tooOld) {
        super(message, null);
        this.tooOld = tooOld;
    }

    /** True if the game must upgrade the chunk, and false if it is damaged. */
    public boolean isTooOld() {
        return tooOld;
    }
}
