package dev.chunkyard.cli;

import io.grpc.Status;

/** How a command ended. Scripts rely on these numbers, which docs/configuration.md lists. */
enum Exit {
    OK(0),
    FAILED(1),
    /** Bad arguments or settings. */
    USAGE(2),
    NOT_FOUND(3),
    /** The name is taken, a claim is in the way, or something else must be done first. */
    REFUSED(4),
    DENIED(5),
    /** The server cannot be reached or is busy, so a later try may work. */
    UNAVAILABLE(6),
    /** The command ran, and found damaged data. */
    DAMAGED(7);

    private final int code;

    Exit(int code) {
        this.code = code;
    }

    static Exit of(Status.Code status) {
        return switch (status) {
            case INVALID_ARGUMENT, OUT_OF_RANGE -> USAGE;
            case NOT_FOUND -> NOT_FOUND;
            case ALREADY_EXISTS, ABORTED, FAILED_PRECONDITION -> REFUSED;
            case UNAUTHENTICATED, PERMISSION_DENIED -> DENIED;
            case UNAVAILABLE, RESOURCE_EXHAUSTED, DEADLINE_EXCEEDED -> UNAVAILABLE;
            case DATA_LOSS -> DAMAGED;
            default -> FAILED;
        };
    }

    int code() {
        return code;
    }
}
