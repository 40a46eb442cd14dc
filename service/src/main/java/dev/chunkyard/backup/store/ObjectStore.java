package dev.chunkyard.backup.store;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Objects by name, with {@code /} between folders. One that was written is whole, durable, and seen by all. Thread-safe. */
public interface ObjectStore extends Closeable {
    /** Null if there is none. */
    byte @Nullable [] get(String name) throws IOException;

    void put(String name, byte[] bytes) throws IOException;

    /** False, and no effect, if there is one already. That may be an earlier try of this very call. */
    boolean putIfAbsent(String name, byte[] bytes) throws IOException;

    /** The last parts of the names in a folder that lie strictly between two others, sorted. */
    List<String> list(String folder, String after, String before) throws IOException;

    default List<String> list(String folder) throws IOException {
        return list(folder, "", "~");
    }

    /** The folders at the top, sorted. */
    List<String> folders() throws IOException;

    /** Those that are missing already are no error. */
    void delete(List<String> names) throws IOException;
}
