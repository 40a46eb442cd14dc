package dev.chunkyard.client;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import org.jspecify.annotations.Nullable;

/** The request cannot succeed as it is: the world is missing, the token lacks a scope, a limit is passed, or the like. */
public final class RefusedException extends ChunkyardException {
    RefusedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** Whether the server answered with this code. */
    boolean is(Status.Code code) {
        return getCause() instanceof StatusRuntimeException status
                && status.getStatus().getCode() == code;
    }
}
