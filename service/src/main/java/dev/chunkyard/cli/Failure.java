package dev.chunkyard.cli;

import com.google.common.base.Throwables;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.config.ConfigException;
import dev.chunkyard.config.Reasons;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.rpc.Statuses;
import dev.chunkyard.world.Refusal;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Ends a command with one line on standard error, and an exit code. */
final class Failure extends RuntimeException {
    private final Exit exit;

    Failure(Exit exit, String message) {
        super(message, null, false, false);
        this.exit = exit;
    }

    /** What to tell the user of an exception. Only a bug gets a stack trace. */
    static Failure of(Throwable thrown) {
        return switch (thrown) {
            case Failure failure -> failure;
            case StatusRuntimeException e -> of(e.getStatus());
            case StatusException e -> of(e.getStatus());
            case Refusal e -> of(Statuses.of(e));
            case ConfigException e -> new Failure(Exit.USAGE, String.valueOf(e.getMessage()));
            case FormatException e -> new Failure(Exit.FAILED, String.valueOf(e.getMessage()));
            case BadObjectException e -> new Failure(Exit.DAMAGED, String.valueOf(e.getMessage()));
            case IOException e -> new Failure(Exit.FAILED, Reasons.of(e));
            case UncheckedIOException _, CompletionException _, ExecutionException _
            when thrown.getCause() instanceof Throwable cause -> of(cause);
            default -> new Failure(Exit.FAILED, "this is a bug: " + Throwables.getStackTraceAsString(thrown));
        };
    }

    private static Failure of(Status status) {
        String description = Objects.requireNonNullElse(
                status.getDescription(), status.getCode().name());
        boolean cutOff = status.getCode() == Status.Code.UNAVAILABLE && description.endsWith("the outcome is unknown");
        return new Failure(Exit.of(status.getCode()), description + (cutOff ? "; run the command again" : ""));
    }

    Exit exit() {
        return exit;
    }
}
