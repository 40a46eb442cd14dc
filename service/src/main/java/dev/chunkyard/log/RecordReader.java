package dev.chunkyard.log;

import java.io.IOException;

/** Is shown one record of a journal at a time. */
public interface RecordReader {
    void read(byte[] record) throws IOException;
}
