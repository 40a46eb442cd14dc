package dev.chunkyard.client;

import org.jspecify.annotations.Nullable;

/** The server could not be reached, or could not write, for as long as the client's patience lasted. Edits stay pending. */
public final class UnavailableException extends ChunkyardException {
    /** For the library's own use. */
    public UnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
