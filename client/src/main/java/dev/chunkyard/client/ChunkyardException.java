package dev.chunkyard.client;

import org.jspecify.annotations.Nullable;

/** A call that failed. The message names the world, the chunk and the cause. */
public abstract sealed class ChunkyardException extends RuntimeException
        permits BusyException, ConflictException, RefusedException, UnavailableException, UnusableChunkException {
    ChunkyardException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
