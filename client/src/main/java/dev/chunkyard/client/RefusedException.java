package dev.chunkyard.client;

import org.jspecify.annotations.Nullable;

/** The request cannot succeed as it is: the world is missing, the token lacks a scope, a limit is passed, or the like. */
public final class RefusedException extends ChunkyardException {
    /** For the library's own use. */
    public RefusedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
