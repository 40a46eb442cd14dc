package dev.chunkyard.cluster;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.raft.RaftFiles;
import dev.chunkyard.state.SplitFolders;
import dev.chunkyard.world.Names;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/** Where a node keeps one group, which has {@code number}. A single server lacks {@code cluster}. {@code journal} holds the group's checkpoint, which is {@code image}. */
public record NodeFolders(
        Disk disk,
        int number,
        Path root,
        Path cluster,
        Path worlds,
        Path ids,
        Path snapshots,
        Path journal,
        Path image) {
    Path identity() {
        return cluster().resolve("node.json");
    }

    Path group() {
        return cluster().resolve(journal.getFileName());
    }

    /** The first group has the cluster's id as its own. */
    RaftFiles raft(Volume volume, UUID clusterId) {
        return new RaftFiles(
                volume,
                group(),
                new UUID(clusterId.getMostSignificantBits(), clusterId.getLeastSignificantBits() ^ number));
    }

    Path offspring() {
        return root.resolve(SplitFolders.OFFSPRING);
    }

    Path uploads() {
        return RaftFiles.uploads(group());
    }

    Path relights() {
        return group().resolve("relights");
    }

    Path incoming() {
        return cluster().resolve("incoming");
    }

    /** Holds what the next start may remove. */
    Path scratch() {
        return cluster().resolve("scratch");
    }

    /** What a copy brings. */
    List<Path> copied() {
        return List.of(worlds, ids, snapshots, journal, uploads(), relights());
    }

    /** Where a copy in {@code folder} has one of the node's paths. */
    Path within(Path folder, Path path) {
        return folder.resolve(root.relativize(path));
    }

    public boolean holdsWorlds() throws IOException {
        return disk.list(worlds).stream().anyMatch(Names::isWorld)
                || !disk.list(snapshots).isEmpty();
    }

    /** Makes the folders if need be, and keeps other nodes out. A single server must not be running either. */
    public Closeable take() throws IOException {
        Volume volume = new Volume(disk);
        Path existing = root;
        while (volume.stat(existing) == null) existing = Volume.parent(existing);
        volume.createDirectories(existing, cluster());
        try (Closeable single = disk.tryLock(root.resolve("lock"))) {
            if (single != null && disk.tryLock(cluster().resolve("lock")) instanceof Closeable lock) return lock;
        }
        throw new IOException(
                "Another Chunkyard server is using " + root + ". Stop it, or choose another folder with --data.");
    }
}
