package dev.chunkyard.backup.restore;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Makes the first group's data folder a single server's, with the worlds of all other groups. */
public interface Merger {
    /** The folder, in that data folder, where the data folders of the others wait under their numbers. */
    String PARTS = "merging";

    /**
     * Each group must have been closed cleanly. After an interruption it can be run again.
     *
     * @return what an operator should know of the result
     */
    List<String> merge(Path data) throws IOException;
}
