package dev.chunkyard.backup.restore;

import dev.chunkyard.command.Command;
import dev.chunkyard.command.StateImage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/** A state machine on a data folder, which does nothing but apply what it is given. Closing it writes everything out. */
public interface Replica extends Closeable {
    /** Opens a folder that holds the files which go with an image. */
    interface Opener {
        Replica open(Path data, StateImage image) throws IOException;
    }

    /** Where a command looks for a staged folder. */
    Path staged(UUID id);

    /** Returns once they are applied. */
    void apply(List<Command> commands) throws IOException;

    /** Saves that found their world or chunk missing or damaged. */
    long quarantinedSaves();
}
