package dev.chunkyard.log;

import dev.chunkyard.command.Command;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Puts commands in one order, commits them, and hands each to the state machine, one at a time. Indexes count from 1. A
 * command that is appended is applied after all that were appended before it, or not at all, and then no later one is.
 */
public interface CommandLog extends Closeable {
    /** The state machine, as a log sees it. */
    interface Applier {
        /**
         * Applies a committed command.
         *
         * @param hint what the proposer worked out, on its own node only. It spares work, and never changes the result.
         * @return whether the command had an effect, once its work on folders has ended. If that work fails, this
         *     node lacks the effect.
         * @throws IOException if the node cannot follow the log until it restarts
         */
        CompletableFuture<Boolean> apply(long index, Command command, @Nullable Object hint) throws IOException;
    }

    /** A command that is ready to take its place. */
    interface Proposal {
        /** Fixes the place without waiting, so locks may be held. Call {@link #push} after them. The result is the applier's. */
        CompletableFuture<Boolean> append();
    }

    /** Applies the committed commands after an index, returns, and goes on to apply each as it commits. */
    void start(long afterIndex, Applier applier) throws IOException;

    Proposal prepare(Command command, @Nullable Object hint);

    /** Has what was appended committed. It may do so, and apply it, on the caller's thread. */
    void push();

    /** Returns only if no other node has taken over, so that what this one knows is not out of date. */
    default void confirm() throws IOException {}

    /** Whether other nodes may have led this log. */
    default boolean isShared() {
        return true;
    }

    /** Throws if a command that is appended now would wait or fail. */
    void checkWritable() throws IOException;

    /** About how much a restart would replay. */
    long bytes();

    /** Says that a checkpoint is about to cover all that is applied, so that it can be discarded as a whole. */
    void roll() throws IOException;

    /** Says that the commands up to an index need no replay any more. */
    void discardThrough(long index) throws IOException;

    /** From now on a command fails where it would wait, so that a server can stop without its disk. */
    void stopWaiting();
}
