package dev.chunkyard.disk;

import java.io.IOException;

/** Work on files. */
public interface DiskAction {
    void run() throws IOException;
}
