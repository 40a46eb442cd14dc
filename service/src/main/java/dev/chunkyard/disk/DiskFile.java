package dev.chunkyard.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** An open file. Single reads and writes may be short. Never interrupt a thread that uses one: that closes it. */
public interface DiskFile extends Closeable {
    /** Returns the number of bytes read, or -1 at the end. */
    int read(ByteBuffer into, long offset) throws IOException;

    int write(ByteBuffer from, long offset) throws IOException;

    long size() throws IOException;

    void sync() throws IOException;

    /** Reads {@code length} bytes, or fewer if the file ends first. */
    default byte[] readUpTo(long offset, int length) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(length);
        while (buffer.hasRemaining()) {
            if (read(buffer, offset + buffer.position()) < 0) return Arrays.copyOf(buffer.array(), buffer.position());
        }
        return buffer.array();
    }

    default void writeFully(byte[] bytes, long offset) throws IOException {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        while (buffer.hasRemaining()) write(buffer, offset + buffer.position());
    }
}
