package dev.chunkyard.disk;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A {@link Disk} with durable compound operations, which stops all writing at the first failed sync: the kernel may
 * have dropped the pages, and would report success the next time.
 */
public final class Volume {
    /** The suffix of a file that is being written and will be renamed into place. */
    public static final String PARTIAL = ".chunkyard-partial";

    private static final Logger LOG = LoggerFactory.getLogger(Volume.class);

    /** Fills a new file. */
    public interface Content {
        void writeTo(DiskFile file) throws IOException;
    }

    private final Disk disk;
    private volatile @Nullable IOException failedSync;
    private volatile @Nullable String halted;

    public Volume(Disk disk) {
        this.disk = disk;
    }

    /** Whether a sync has failed. */
    public boolean isStopped() {
        return failedSync != null;
    }

    public void checkWritable() throws IOException {
        if (halted instanceof String reason) throw new IOException(reason);
        IOException failure = failedSync;
        if (failure != null) {
            throw new IOException(
                    "writing has stopped after a failed sync or write (" + failure.getMessage()
                            + "); check the disk, then restart the server",
                    failure);
        }
    }

    public DiskFile open(Path file, Disk.Mode mode) throws IOException {
        if (mode == Disk.Mode.READ) return disk.open(file, mode);
        checkWritable();
        return new GuardedFile(disk.open(file, mode));
    }

    public Disk.@Nullable Entry stat(Path path) throws IOException {
        return disk.stat(path);
    }

    public boolean isDirectory(Path path) throws IOException {
        return stat(path) instanceof Disk.Entry entry && entry.directory();
    }

    public List<String> list(Path directory) throws IOException {
        return disk.list(directory);
    }

    public long usableBytes(Path path) throws IOException {
        return disk.usableBytes(path);
    }

    /** A whole file, or null if it is missing. */
    public byte @Nullable [] read(Path path, int maxBytes) throws IOException {
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            long size = file.size();
            if (size > maxBytes) throw new IOException(path + " is larger than the limit of " + maxBytes + " bytes");
            return file.readUpTo(0, (int) size);
        } catch (NoSuchFileException _) {
            return null;
        }
    }

    /** Durably makes {@code directory} and whatever lies between it and {@code base}. */
    public void createDirectories(Path base, Path directory) throws IOException {
        if (directory.equals(base)) return;
        createDirectories(base, parent(directory));
        createDirectory(directory);
        syncDirectory(parent(directory));
    }

    /** Makes a directory unless it is there. Not durable until its parent is synced. */
    public void createDirectory(Path directory) throws IOException {
        checkWritable();
        if (!isDirectory(directory)) disk.createDirectory(directory);
    }

    /** Durably and atomically sets a file's content. */
    public void replace(Path path, byte[] bytes) throws IOException {
        rename(prepare(path, file -> file.writeFully(bytes, 0)), path);
    }

    /** Writes and syncs a file beside {@code path}, ready to be renamed to it, and returns where. */
    public Path prepare(Path path, Content content) throws IOException {
        Path partial = path.resolveSibling(path.getFileName() + PARTIAL);
        delete(partial);
        try (DiskFile file = open(partial, Disk.Mode.CREATE)) {
            content.writeTo(file);
            file.sync();
        } catch (IOException e) {
            // On a full disk, half a file would keep the room that everything else needs.
            delete(partial);
            throw e;
        }
        return partial;
    }

    /** As {@link #prepare}, with the content of another file. */
    public Path prepareCopy(Path source, Path path) throws IOException {
        try (DiskFile from = open(source, Disk.Mode.READ)) {
            return prepare(path, to -> {
                for (long at = 0, size = from.size(); at < size; at += 1 << 20) {
                    to.writeFully(from.readUpTo(at, (int) Math.min(1 << 20, size - at)), at);
                }
            });
        }
    }

    /** Renames, and makes the new name durable. */
    public void rename(Path from, Path to) throws IOException {
        move(from, to);
        syncDirectory(parent(to));
    }

    /** Renames. Not durable until the directory is synced. */
    public void move(Path from, Path to) throws IOException {
        checkWritable();
        disk.rename(from, to);
    }

    /** Durably fills the new directory {@code to} with hard links to the files under {@code from} that pass the test. */
    public void linkTree(Path from, Path to, Predicate<Path> wanted) throws IOException {
        createDirectory(to);
        for (String name : list(from)) {
            Path source = from.resolve(name);
            if (name.endsWith(PARTIAL) || !wanted.test(source)) continue;
            if (isDirectory(source)) linkTree(source, to.resolve(name), wanted);
            else disk.link(source, to.resolve(name));
        }
        syncDirectory(to);
    }

    /** Gives a file a second name. Not durable until the directory is synced. */
    public void link(Path existing, Path link) throws IOException {
        checkWritable();
        disk.link(existing, link);
    }

    /** Not durable until the directory is synced. */
    public void delete(Path path) throws IOException {
        checkWritable();
        disk.delete(path);
    }

    /** Removes a tree. A symbolic link goes as a name, and what it points to stays. */
    public void deleteTree(Path path) throws IOException {
        try {
            delete(path);
        } catch (DirectoryNotEmptyException _) {
            for (String name : list(path)) deleteTree(path.resolve(name));
            delete(path);
        }
    }

    public void syncDirectory(Path directory) throws IOException {
        checkWritable();
        try {
            disk.syncDirectory(directory);
        } catch (NoSuchFileException e) {
            throw e;
        } catch (IOException e) {
            throw stop(e);
        }
    }

    public static Path parent(Path path) {
        return requireNonNull(path.getParent());
    }

    /** Stops all writing until a restart, and returns {@code failure}. */
    @CanIgnoreReturnValue
    public IOException stop(IOException failure) {
        failedSync = failure;
        LOG.error(
                "Nothing more is written, since what is on disk is uncertain. Check the disk, then restart the server.",
                failure);
        return failure;
    }

    /** Stops all writing, as a power cut would, for a reason that is not the disk's. */
    public void halt(String reason) {
        halted = reason;
    }

    private final class GuardedFile implements DiskFile {
        private final DiskFile file;

        GuardedFile(DiskFile file) {
            this.file = file;
        }

        @Override
        public int read(ByteBuffer into, long offset) throws IOException {
            return file.read(into, offset);
        }

        @Override
        public int write(ByteBuffer from, long offset) throws IOException {
            checkWritable();
            return file.write(from, offset);
        }

        @Override
        public long size() throws IOException {
            return file.size();
        }

        @Override
        public void sync() throws IOException {
            checkWritable();
            try {
                file.sync();
            } catch (IOException e) {
                throw stop(e);
            }
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
