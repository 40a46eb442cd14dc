package dev.chunkyard.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Single operations of a file system. None is durable until its file or directory is synced. */
public interface Disk {
    /** How a file is opened. Only {@code CREATE} makes one, and it fails if there is one already. */
    enum Mode {
        READ,
        WRITE,
        CREATE
    }

    /**
     * What lies at a path.
     *
     * @param shared whether the file has other names or is read-only, so that it must be copied before it is written
     */
    record Entry(long size, boolean directory, boolean shared) {}

    DiskFile open(Path file, Mode mode) throws IOException;

    /** Null if nothing is there. */
    @Nullable
    Entry stat(Path path) throws IOException;

    /** The names in a directory, sorted; none if it is missing. */
    List<String> list(Path directory) throws IOException;

    void createDirectory(Path directory) throws IOException;

    /** Atomic, and replaces a file that is in the way. */
    void rename(Path from, Path to) throws IOException;

    /** Gives a file a second name, and makes it read-only. */
    void link(Path existing, Path link) throws IOException;

    /** Removes a file or an empty directory, if it is there. */
    void delete(Path path) throws IOException;

    void syncDirectory(Path directory) throws IOException;

    long usableBytes(Path path) throws IOException;

    /** Takes a lock that ends with the process, or returns null if someone has it. */
    @Nullable
    Closeable tryLock(Path file) throws IOException;
}
