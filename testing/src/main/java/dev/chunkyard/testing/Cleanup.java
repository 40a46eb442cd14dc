package dev.chunkyard.testing;

import com.google.common.io.Closer;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;

/** What a server has to close, last added first. Any thread may add to it, and a failure stops nothing else. */
final class Cleanup {
    private final Closer parts = Closer.create();

    synchronized void add(Closeable part) {
        parts.register(part);
    }

    synchronized void run() {
        try {
            parts.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }
}
