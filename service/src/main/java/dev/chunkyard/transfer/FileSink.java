package dev.chunkyard.transfer;

import java.io.IOException;

/** Takes a world's files, one after another and each in pieces. */
public interface FileSink {
    /** {@code path} is as in {@link WorldPaths}, and empty for all but the first piece of a file. */
    void piece(String path, byte[] data) throws IOException;
}
