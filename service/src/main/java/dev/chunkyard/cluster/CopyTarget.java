package dev.chunkyard.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.catalogue.Roster;
import dev.chunkyard.catalogue.WorldIds;
import dev.chunkyard.command.CopyAnswer;
import dev.chunkyard.command.CopyEnd;
import dev.chunkyard.command.CopyRequest;
import dev.chunkyard.command.Fields;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.raft.RaftFiles;
import dev.chunkyard.raft.TreeReceiver;
import dev.chunkyard.raft.TreeSender;
import dev.chunkyard.schedule.Pacer;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces a node's state with another's, while its worlds are closed. Nothing is touched until the copy is whole and a
 * marker says so. From then on a crash only has the swap run again.
 */
final class CopyTarget {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final long SILENCE_NANOS = Duration.ofSeconds(20).toNanos();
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
                .description("Times that this node has replaced its worlds with another node's")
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
        LOG.info("Copying the worlds from node {}", source.report().getName());
        try {
            CopyEnd end = read(volume, source);
            if (!TreeSender.sizeOf(tree).equals(end.getSize())) throw new IOException("the copy is not whole");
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

    private CopyEnd read(Volume volume, Peers.Seen source) throws IOException {
        CopyRequest.Builder request = CopyRequest.newBuilder()
                .setCluster(source.report().getCluster())
                .setCopy(Fields.of(UUID.randomUUID()));
        TreeReceiver writer = new TreeReceiver(volume, tree);
        // The source works only while it is asked, so this paces both.
        Pacer pacer = new Pacer(settings::dutyCycle, Pacer.Clock.SYSTEM);
        while (true) {
            CopyAnswer answer = ask(source, request.build(), pacer);
            if (answer.hasEnd()) return answer.getEnd();
            if (answer.hasBatch()) request.setBatches(request.getBatches() + 1);
            else pacer.resume();
            writer.write(answer.getBatch());
            bytes.increment(answer.getSerializedSize());
            pacer.pace();
        }
    }

    /** Once there is something to lose, it waits a while for a source that has fallen silent. */
    private CopyAnswer ask(Peers.Seen source, CopyRequest request, Pacer pacer) throws IOException {
        for (long start = System.nanoTime(); ; pacer.resume()) {
            try {
                return peers.call(source.address(), PeerCalls.COPY, request, PATIENCE);
            } catch (Peers.UnansweredException e) {
                if (request.getBatches() == 0 || System.nanoTime() - start > SILENCE_NANOS) throw e;
                Uninterruptibles.sleepUninterruptibly(RETRY);
            }
        }
    }

    private static void swap(Volume volume, NodeFolders folders, Identity identity, CopyEnd end) throws IOException {
        Path tree = tree(folders);
        RaftFiles files = files(volume, folders, end);
        if (!identity.get().copied()) files.format();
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
        return new RaftFiles(volume, folders.group(), UUID.fromString(end.getCluster()));
    }
}
