package dev.chunkyard.log;

import java.io.IOException;
import java.nio.file.Path;

/** Part of the journal that was once synced cannot be read, so starting would lose answered saves unnoticed. */
public final class JournalDamagedException extends IOException {
    private final String problem;

    public JournalDamagedException(Path file, long offset, String cause) {
        String found = "The journal file " + file + " is damaged at offset " + offset + ": " + cause;
        super(
                found + ". Restore the data folder from a backup, "
                        + "or move the journal folder away to go on without the saves since the last checkpoint, then run `chunkyard verify`.");
        problem = found;
    }

    /** The message without its advice, which is for a single server. */
    public String problem() {
        return problem;
    }
}
