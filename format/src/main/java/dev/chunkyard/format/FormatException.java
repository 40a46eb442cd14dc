package dev.chunkyard.format;

/** Bytes or values that break a format or one of its {@link Limits}. The message names the cause. */
public final class FormatException extends RuntimeException {
    public FormatException(String message) {
        super(message);
    }

    public FormatException(String message, Throwable cause) {
        super(message, cause);
    }
}
