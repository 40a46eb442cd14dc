package dev.chunkyard.group;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Where things lie. Worlds, ids and snapshots are the node's, and each group has a folder of its own under {@code journal}. */
record DataFolder(Path root, String group) {
    static final String FIRST_GROUP = "0";

    /** Makes the folders if need be, and takes the lock that keeps a second server out. */
    Closeable take(Disk disk, Volume volume) throws IOException {
        Path existing = root;
        while (volume.stat(existing) == null) existing = Volume.parent(existing);
        volume.createDirectories(existing, root);
        Closeable lock = disk.tryLock(root.resolve("lock"));
        if (lock == null)
            throw new IOException(
                    "Another Chunkyard server is using " + root + ". Stop it, or choose another folder with --data.");
        try {
            for (Path folder : List.of(worlds(), ids(), journals(), staging())) volume.createDirectory(folder);
            // A killed process may have left a name unsynced, and commands are about to rely on it.
            for (Path folder : List.of(root, worlds(), ids())) volume.syncDirectory(folder);
            return lock;
        } catch (IOException e) {
            try (lock) {
                throw e;
            }
        }
    }

    Path worlds() {
        return root.resolve("worlds");
    }

    Path ids() {
        return root.resolve("ids");
    }

    Path staging() {
        return root.resolve("staging");
    }

    Path journals() {
        return root.resolve("journal");
    }

    Path journal() {
        return journals().resolve(group);
    }

    Path commands() {
        return journal().resolve("commands");
    }

    Path fileNotes() {
        return journal().resolve("files");
    }

    Path image() {
        return journal().resolve("checkpoint");
    }
}
