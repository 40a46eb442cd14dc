package dev.chunkyard.rpc;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.FormatException;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns what a handler throws into a status. */
public final class Statuses {
    private static final Logger LOG = LoggerFactory.getLogger(Statuses.class);

    private Statuses() {}

    public static Status of(Throwable failure) {
        return switch (failure) {
            case StatusRuntimeException e -> e.getStatus();
            case Refusal e -> code(e.kind()).withDescription(e.getMessage()).withCause(e);
            case FormatException e ->
                Status.INVALID_ARGUMENT.withDescription(Names.printable(String.valueOf(e.getMessage())));
            case UncheckedIOException e -> of(requireNonNull(e.getCause()));
            case FileSystemException e -> Status.UNAVAILABLE.withDescription(e.toString());
            case IOException _, RejectedExecutionException _ ->
                Status.UNAVAILABLE.withDescription(failure.getMessage());
            default -> {
                LOG.error("A call failed", failure);
                yield Status.INTERNAL.withDescription("the server failed; see its log");
            }
        };
    }

    private static Status code(Refusal.Kind kind) {
        return switch (kind) {
            case INVALID -> Status.INVALID_ARGUMENT;
            case TOO_LARGE -> Status.OUT_OF_RANGE;
            case NO_WORLD, NOT_FOUND -> Status.NOT_FOUND;
            case EXISTS -> Status.ALREADY_EXISTS;
            case CLAIMED -> Status.ABORTED;
            case PRECONDITION -> Status.FAILED_PRECONDITION;
            case ELSEWHERE -> Status.UNAVAILABLE;
            case OVERLOADED -> Status.RESOURCE_EXHAUSTED;
            case OUTCOME_UNKNOWN -> Status.DATA_LOSS;
        };
    }
}
