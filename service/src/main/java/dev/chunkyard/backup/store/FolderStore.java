package dev.chunkyard.backup.store;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A file for each object. It has a volume of its own for each write, so that a failed sync stops nothing for good. */
final class FolderStore implements ObjectStore {
    private static final Duration ABANDONED = Duration.ofDays(1);

    /** That a folder is there does not say so: another writer may have just made it, or been killed over it. */
    private final Set<Path> durableFolders = ConcurrentHashMap.newKeySet();

    private final Disk disk;
    private final Path root;

    FolderStore(Disk disk, Path root) {
        this.disk = disk;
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
        if (!durableFolders.contains(folder) || !volume.isDirectory(folder)) {
            durableFolders.remove(folder);
            volume.createDirectories(root, folder);
            durableFolders.add(folder);
        }
        boolean written = true;
        Path partial = folder.resolve(UUID.randomUUID() + Volume.PARTIAL);
        try {
            try (DiskFile out = volume.open(partial, Disk.Mode.CREATE)) {
                out.writeFully(bytes, 0);
                out.sync();
            }
            if (replace) volume.move(partial, file);
            else volume.link(partial, file);
        } catch (FileAlreadyExistsException _) {
            written = false;
        } finally {
            disk.delete(partial);
        }
        // Also for one that was there, which may be from a try that did not get this far.
        volume.syncDirectory(folder);
        return written;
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
        List<String> folders = new ArrayList<>();
        for (String name : disk.list(root)) {
            if (new Volume(disk).isDirectory(root.resolve(name))) folders.add(name);
        }
        return folders;
    }

    /** Also removes what killed writers left beside them. */
    @Override
    public void delete(List<String> names) throws IOException {
        Set<Path> folders = new HashSet<>();
        for (String name : names) {
            disk.delete(root.resolve(name));
            folders.add(Volume.parent(root.resolve(name)));
        }
        long old = System.currentTimeMillis() - ABANDONED.toMillis();
        for (Path folder : folders) {
            for (String name : disk.list(folder)) {
                if (name.endsWith(Volume.PARTIAL)
                        && folder.resolve(name).toFile().lastModified() < old) disk.delete(folder.resolve(name));
            }
        }
    }

    private void checkRoot() throws IOException {
        if (!new Volume(disk).isDirectory(root))
            throw new IOException("there is no folder " + root + "; make it, or mount it");
    }

    @Override
    public void close() {}
}
