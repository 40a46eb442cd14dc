package dev.chunkyard.log;

import java.io.IOException;
import java.nio.file.Path;

/** Part of the journal that was once synced cannot be read, so starting would lose answered saves unnoticed. */
public final class JournalDamagedException extends IOException {
    public JournalDamagedException(Path file, long offset, String cause) {
        super(
                "The journal file " + file + " is damaged at offset " + offset + ": " + cause
                        + ". Restore the data folder from a backup, "
                        + "or move the journal folder away to go on without the saves since the last checkpoint, then run `chunkyard verify`.");
    }
}
