package dev.chunkyard.backup.store;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A file for each object. It has a volume of its own for each write, so that a failed sync stops nothing for good. */
final class FolderStore implements ObjectStore {
    private static final Duration ABANDONED = Duration.ofDays(1);

    private final Disk disk = new LocalDisk();
    private final Path root;

    FolderStore(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    @Override
    public byte @Nullable [] get(String name) throws IOException {
        return new Volume(disk).read(root.resolve(name), Integer.MAX_VALUE - 8);
    }

    @Override
    public void put(String name, byte[] bytes) throws IOException {
        var _ = write(name, bytes, true);
    }

    @Override
    public boolean putIfAbsent(String name, byte[] bytes) throws IOException {
        return write(name, bytes, false);
    }

    private boolean write(String name, byte[] bytes, boolean replace) throws IOException {
        Path file = root.resolve(name);
        Path folder = Volume.parent(file);
        Volume volume = new Volume(disk);
        // Never the root: its absence may mean that a disk is not mounted, and then the server's own would fill.
        checkRoot();
        if (!volume.isDirectory(folder)) volume.createDirectories(root, folder);
        Path partial = folder.resolve(UUID.randomUUID() + Volume.PARTIAL);
        try {
            try (DiskFile out = volume.open(partial, Disk.Mode.CREATE)) {
                out.writeFully(bytes, 0);
                out.sync();
            }
            if (replace) volume.move(partial, file);
            else Files.createLink(file, partial);
            volume.syncDirectory(folder);
            return true;
        } catch (FileAlreadyExistsException _) {
            return false;
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    @Override
    public List<String> list(String folder, String after, String before) throws IOException {
        checkRoot();
        return disk.list(root.resolve(folder)).stream()
                .filter(name ->
                        !name.endsWith(Volume.PARTIAL) && name.compareTo(after) > 0 && name.compareTo(before) < 0)
                .toList();
    }

    @Override
    public List<String> folders() throws IOException {
        checkRoot();
        return disk.list(root).stream()
                .filter(name -> Files.isDirectory(root.resolve(name)))
                .toList();
    }

    /** Also removes what killed writers left beside them. */
    @Override
    public void delete(List<String> names) throws IOException {
        Set<Path> folders = new HashSet<>();
        for (String name : names) {
            Files.deleteIfExists(root.resolve(name));
            folders.add(Volume.parent(root.resolve(name)));
        }
        long old = System.currentTimeMillis() - ABANDONED.toMillis();
        for (Path folder : folders) {
            for (String name : disk.list(folder)) {
                if (name.endsWith(Volume.PARTIAL)
                        && folder.resolve(name).toFile().lastModified() < old)
                    Files.deleteIfExists(folder.resolve(name));
            }
        }
    }

    private void checkRoot() throws IOException {
        if (!Files.isDirectory(root)) throw new IOException("there is no folder " + root + "; make it, or mount it");
    }

    @Override
    public void close() {}
}
