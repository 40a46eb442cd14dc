package dev.chunkyard.server;

import dev.chunkyard.backup.line.Moment;
import dev.chunkyard.backup.restore.Restore;
import dev.chunkyard.group.GroupReplica;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Wires a restore to the server's own state machine. */
public final class Restores {
    private Restores() {}

    public static Restore of(Moment moment, Restore.Progress progress) {
        return new Restore(moment, GroupReplica::new, progress);
    }

    static void checkFinished(Path data) throws IOException {
        if (Files.exists(data.resolve(Restore.UNFINISHED)))
            throw new IOException(
                    "A restore into " + data + " has not ended. Wait for it, or run `chunkyard restore` again.");
    }
}
