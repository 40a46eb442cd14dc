package dev.chunkyard.group;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.history.Indexer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Where one group's things lie. A node keeps each group but the first in such a folder within its own. */
public record DataFolder(Path root, String group) {
    static final String FIRST_GROUP = "0";

    public static DataFolder at(Path folder) {
        return new DataFolder(folder.toAbsolutePath().normalize(), FIRST_GROUP);
    }

    /** The data folder of one of a node's groups. */
    public DataFolder ofGroup(int number) {
        return number == 0 ? this : at(root.resolve("groups").resolve(Integer.toString(number)));
    }

    /** What only a node of a cluster has. */
    public Path cluster() {
        return root.resolve("cluster");
    }

    /** Alone, a node's folder would lack what is in the cluster's log, and drift from the other nodes. */
    void checkSingle(Volume volume) throws IOException {
        if (volume.stat(cluster().resolve("node.json")) == null) return;
        throw new IOException(root + " belongs to a node of a cluster. Start it with cluster.node and cluster.peers, "
                + "or make it a single server's with `chunkyard cluster recover`.");
    }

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

    public Path worlds() {
        return root.resolve("worlds");
    }

    public Path snapshots() {
        return root.resolve("snapshots");
    }

    public Path ids() {
        return root.resolve("ids");
    }

    Path staging() {
        return root.resolve("staging");
    }

    Path journals() {
        return root.resolve("journal");
    }

    public Path journal() {
        return journals().resolve(group);
    }

    Path commands() {
        return journal().resolve("commands");
    }

    Path fileNotes() {
        return journal().resolve("files");
    }

    public Path roster() {
        return journal().resolve("roster");
    }

    Path history() {
        return journal().resolve(Indexer.FILE);
    }

    public Path image() {
        return journal().resolve("checkpoint");
    }
}
