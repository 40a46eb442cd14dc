package dev.chunkyard.rpc;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.FormatException;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs handlers, and turns what they throw into a status. */
public final class Calls {
    /** Answers one request. */
    public interface Unary<A> {
        A answer(Caller caller) throws IOException;
    }

    /** Sends any number of answers. */
    public interface Streaming<A> {
        void answer(Caller caller, Outbox<A> out) throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Calls.class);

    private Calls() {}

    public static <A> void unary(StreamObserver<A> response, Unary<A> handler) {
        A answer;
        try {
            answer = handler.answer(Caller.current());
        } catch (IOException | RuntimeException e) {
            response.onError(status(e).asRuntimeException());
            return;
        }
        response.onNext(answer);
        response.onCompleted();
    }

    /** Runs the handler on a thread of its own, since gRPC cannot say that there is room while its callback is busy. */
    public static <A> void streaming(StreamObserver<A> response, Streaming<A> handler) {
        new Outbox<>(response, () -> {}).start(Caller.current(), handler);
    }

    public static Status status(Throwable failure) {
        return switch (failure) {
            case StatusRuntimeException e -> e.getStatus();
            case Refusal e -> code(e.kind()).withDescription(e.getMessage());
            case FormatException e ->
                Status.INVALID_ARGUMENT.withDescription(Names.printable(String.valueOf(e.getMessage())));
            case UncheckedIOException e -> status(requireNonNull(e.getCause()));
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
            case OVERLOADED -> Status.RESOURCE_EXHAUSTED;
            case OUTCOME_UNKNOWN -> Status.DATA_LOSS;
        };
    }
}
