package dev.chunkyard.cluster;

import dev.chunkyard.catalogue.Roster;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.command.CopyEnd;
import dev.chunkyard.command.CopyRequest;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.peer.NodeSettings;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.raft.RaftFiles;
import dev.chunkyard.schedule.Pacer;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces a node's copy of a group with another's, while its worlds are closed. Nothing is touched until the copy is whole and a
 * marker says so. From then on a crash only has the swap run again.
 */
final class CopyTarget {

    private static final Logger LOG = LoggerFactory.getLogger(CopyTarget.class);

    private final NodeSettings settings;
    private final NodeFolders folders;
    private final Identity identity;
    private final Peers peers;
    private final Path tree;
    private final Counter copies;
    private final Counter bytes;

    CopyTarget(NodeSettings settings, NodeFolders folders, Identity identity, Peers peers, MeterRegistry registry) {
        this.settings = settings;
        this.folders = folders;
        this.identity = identity;
        this.peers = peers;
        tree = tree(folders);

        copies = Counter.builder("chunkyard.cluster.copies")
                .description("Times that this node has fetched a group from another")
                .register(registry);
        bytes = Counter.builder("chunkyard.cluster.copied.bytes")
                .description("Bytes that it has fetched for that")
                .register(registry);
    }

    void fetch(Peers.Seen source) throws IOException {
        Volume volume = new Volume(folders.disk());
        finish(folders, identity);
        identity.store();
        volume.createDirectories(folders.cluster(), tree);
        LOG.info(
                "Copying group {} from node {}",
                folders.number(),
                source.report().getName());
        try {
            // The source works only while it is asked, so this paces both.
            Pacer pacer = new Pacer(settings::dutyCycle, Pacer.Clock.SYSTEM);
            CopyEnd end = TreeFetch.into(volume, tree, peers, source, CopyRequest.newBuilder(), answer -> {
                if (!answer.hasBatch()) pacer.resume();
                bytes.increment(answer.getSerializedSize());
                pacer.pace();
            });
            if (identity.get().copied() && !files(volume, folders, end).canStartFrom(end.getPosition()))
                throw new IOException("it is further behind than this node");
            volume.replace(marker(folders), end.toByteArray());
            copies.increment();
            LOG.info("Copied {} MiB", end.getSize().getBytes() >> 20);
        } finally {
            finish(folders, identity);
        }
    }

    /** Puts a whole copy in place, and removes what is left of any. */
    static void finish(NodeFolders folders, Identity identity) throws IOException {
        Path marker = marker(folders);
        Volume volume = new Volume(folders.disk());
        if (volume.read(marker, 1 << 20) instanceof byte[] stored) {
            swap(volume, folders, identity, CopyEnd.parseFrom(stored));
            volume.delete(marker);
            volume.syncDirectory(folders.incoming());
        }
        volume.deleteTree(folders.incoming());
    }

    /** Removes a copy that is no member's any more. */
    static void discard(NodeFolders folders) throws IOException {
        Volume volume = new Volume(folders.disk());
        if (volume.stat(folders.group()) == null) return;
        // A removal that a crash cut short must not make the rest look like the operator's.
        if (volume.isDirectory(folders.worlds())) {
            Roster.setAsideStrays(volume, folders.worlds(), new WorldIds(volume, folders.ids()));
            volume.createDirectories(folders.cluster(), folders.scratch());
            volume.rename(folders.worlds(), folders.scratch().resolve("worlds"));
        }
        for (Path part : List.of(
                folders.scratch(),
                folders.ids(),
                folders.snapshots(),
                folders.offspring(),
                folders.journal(),
                folders.group())) volume.deleteTree(part);
        LOG.info("Removed this node's copy of group {}, which other nodes hold", folders.number());
    }

    private static void swap(Volume volume, NodeFolders folders, Identity identity, CopyEnd end) throws IOException {
        Path tree = tree(folders);
        RaftFiles files = files(volume, folders, end);
        if (!identity.get().copied()) files.format();
        for (String name : volume.list(folders.offspring())) {
            if (name.endsWith(Volume.PARTIAL))
                volume.deleteTree(folders.offspring().resolve(name));
        }
        // The worlds are swapped first, so the ids are still theirs.
        if (volume.isDirectory(folders.within(tree, folders.worlds())))
            Roster.setAsideStrays(volume, folders.worlds(), new WorldIds(volume, folders.ids()));
        for (Path part : folders.copied()) {
            Path fresh = folders.within(tree, part);
            if (!volume.isDirectory(fresh)) continue;
            volume.deleteTree(folders.incoming().resolve("old"));
            if (volume.stat(part) != null)
                volume.rename(part, folders.incoming().resolve("old"));
            volume.createDirectories(folders.root(), Volume.parent(part));
            volume.rename(fresh, part);
        }
        files.startFrom(end.getPosition(), end.getConfiguration().toByteArray());
        identity.noteData(UUID.fromString(end.getCluster()), end.getAwaited());
    }

    private static Path tree(NodeFolders folders) {
        return folders.incoming().resolve("data");
    }

    private static Path marker(NodeFolders folders) {
        return folders.incoming().resolve("whole");
    }

    private static RaftFiles files(Volume volume, NodeFolders folders, CopyEnd end) {
        return folders.raft(volume, UUID.fromString(end.getCluster()));
    }
}
