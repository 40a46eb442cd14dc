package dev.chunkyard.client.internal.rpc;

import io.grpc.Status;

/** Tells what the server meant by a refusal. */
public final class Refusals {
    private Refusals() {}

    /** The world was deleted, renamed or replaced. */
    public static boolean isGone(Throwable failure) {
        return Status.fromThrowable(failure).getCode() == Status.Code.NOT_FOUND;
    }

    /** The world got new content during the call. Only the text tells that from an overloaded server. */
    static boolean isRepublished(Throwable failure) {
        Status status = Status.fromThrowable(failure);
        return status.getCode() == Status.Code.RESOURCE_EXHAUSTED
                && String.valueOf(status.getDescription()).contains("has just got new content");
    }

    /** A retry came after the server had forgotten whether it stored the save. */
    public static boolean isForgotten(Throwable failure) {
        return Status.fromThrowable(failure).getCode() == Status.Code.DATA_LOSS;
    }

    /** Something in the request is past a limit, so a part of it may do. */
    public static boolean isTooLarge(Throwable failure) {
        Status.Code code = Status.fromThrowable(failure).getCode();
        return code == Status.Code.OUT_OF_RANGE || code == Status.Code.INVALID_ARGUMENT;
    }
}
