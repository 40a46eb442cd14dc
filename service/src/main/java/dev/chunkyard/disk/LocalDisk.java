package dev.chunkyard.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The machine's file system. */
public final class LocalDisk implements Disk {
    /** Windows has no link count for Java to read, and neither needs nor allows the sync of a directory. */
    private static final boolean UNIX =
            FileSystems.getDefault().supportedFileAttributeViews().contains("unix");

    /** The JDK keeps, for each thread, a native buffer as large as the largest transfer. */
    private static final int TRANSFER_BYTES = 1 << 20;

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        return new LocalFile(
                switch (mode) {
                    case READ -> FileChannel.open(file, StandardOpenOption.READ);
                    case WRITE -> FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE);
                    case CREATE ->
                        FileChannel.open(
                                file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.CREATE_NEW);
                });
    }

    @Override
    public @Nullable Entry stat(Path path) throws IOException {
        try {
            BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
            boolean directory = attributes.isDirectory();
            return new Entry(attributes.size(), directory, !directory && (links(path) > 1 || isReadOnly(path)));
        } catch (NoSuchFileException _) {
            return null;
        }
    }

    @Override
    public List<String> list(Path directory) throws IOException {
        try (Stream<Path> paths = Files.list(directory)) {
            return paths.map(path -> path.getFileName().toString()).sorted().toList();
        } catch (NoSuchFileException | NotDirectoryException _) {
            return List.of();
        }
    }

    @Override
    public void createDirectory(Path directory) throws IOException {
        Files.createDirectories(directory);
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        unshare(to);
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void link(Path existing, Path link) throws IOException {
        Files.createLink(link, existing.toRealPath());
        var _ = link.toFile().setReadOnly();
    }

    @Override
    public void delete(Path path) throws IOException {
        unshare(path);
        Files.deleteIfExists(path);
    }

    @Override
    public void syncDirectory(Path directory) throws IOException {
        if (!UNIX) return;
        try (DiskFile file = open(directory, Mode.READ)) {
            ((LocalFile) file).force(true);
        }
    }

    @Override
    public long usableBytes(Path path) {
        return path.toFile().getUsableSpace();
    }

    @Override
    public @Nullable Closeable tryLock(Path file) throws IOException {
        FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            if (channel.tryLock() != null) return channel;
        } catch (OverlappingFileLockException _) {
            // This process has it.
        }
        channel.close();
        return null;
    }

    /** A name is about to go: if that leaves the file with one, the game may write to it again. */
    private static void unshare(Path path) throws IOException {
        if (UNIX && Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS) && links(path) == 2) {
            var _ = path.toFile().setWritable(true);
        }
    }

    private static int links(Path file) throws IOException {
        return UNIX ? (Integer) Files.getAttribute(file, "unix:nlink") : 1;
    }

    private static boolean isReadOnly(Path file) throws IOException {
        return UNIX
                ? !Files.getPosixFilePermissions(file).contains(PosixFilePermission.OWNER_WRITE)
                        || !Files.isWritable(file)
                : !Files.isWritable(file);
    }

    private record LocalFile(FileChannel channel) implements DiskFile {
        @Override
        public int read(ByteBuffer into, long offset) throws IOException {
            int read = channel.read(window(into), offset);
            into.position(into.position() + Math.max(0, read));
            return read;
        }

        @Override
        public int write(ByteBuffer from, long offset) throws IOException {
            int written = channel.write(window(from), offset);
            from.position(from.position() + written);
            return written;
        }

        @Override
        public long size() throws IOException {
            return channel.size();
        }

        @Override
        public void sync() throws IOException {
            force(false);
        }

        void force(boolean metadata) throws IOException {
            channel.force(metadata);
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }

        private static ByteBuffer window(ByteBuffer buffer) {
            return buffer.slice(buffer.position(), Math.min(buffer.remaining(), TRANSFER_BYTES));
        }
    }
}
