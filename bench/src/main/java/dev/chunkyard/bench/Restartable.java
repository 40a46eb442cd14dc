package dev.chunkyard.bench;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;

/** Three nodes of ours, or of a peer's. */
interface Restartable {
    void start(int node) throws IOException;

    /** With SIGTERM if it is planned, and else with SIGKILL. */
    void end(int node, boolean planned) throws IOException;

    /** Waits until all are back, and returns the leader. */
    @CanIgnoreReturnValue
    int awaitWhole() throws IOException;
}
