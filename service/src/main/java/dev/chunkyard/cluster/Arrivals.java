package dev.chunkyard.cluster;

import java.io.IOException;
import java.nio.file.Path;

/** Takes the groups that are split off a node's copies. */
public interface Arrivals {
    /** Moves a new group's data folder into place and starts it, unless the node has a copy of that group already. */
    void arrive(int group, Path folder) throws IOException;
}
