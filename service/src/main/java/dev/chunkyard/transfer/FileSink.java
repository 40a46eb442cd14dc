package dev.chunkyard.transfer;

import java.io.IOException;
import java.util.Arrays;

/** Takes a world's files, one after another and each in pieces. */
public interface FileSink {
    /** {@code path} is as in {@link WorldPaths}, and empty for all but the first piece of a file. */
    void piece(String path, byte[] data) throws IOException;

    /** Sends a file that is not empty. */
    default void whole(String path, byte[] bytes) throws IOException {
        for (int at = 0; at < bytes.length; at += WorldPaths.PIECE_BYTES)
            piece(
                    at == 0 ? path : "",
                    Arrays.copyOfRange(bytes, at, Math.min(bytes.length, at + WorldPaths.PIECE_BYTES)));
    }
}
