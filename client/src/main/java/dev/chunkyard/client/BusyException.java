package dev.chunkyard.client;

/** Another claim is in the way. */
public final class BusyException extends ChunkyardException {
    private final String holder;

    /** For the library's own use. */
    public BusyException(String message, String holder) {
        super(message, null);
        this.holder = holder;
    }

    /** The name of the shard that holds it. */
    public String holder() {
        return holder;
    }
}
