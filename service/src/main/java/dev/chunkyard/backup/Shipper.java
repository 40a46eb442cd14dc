package dev.chunkyard.backup;

import dev.chunkyard.backup.store.Stored.Blob;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.backup.tree.KnownBlobs;
import dev.chunkyard.backup.tree.Packer;
import dev.chunkyard.backup.tree.TreeWriter;
import dev.chunkyard.command.SplitGroup;
import dev.chunkyard.schedule.Futures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;

/** Moves the backlog into the line, each command after the folders that it publishes. Not thread-safe. */
final class Shipper {
    static final int SEGMENT_BYTES = 4 << 20;

    private final AtomicLong shippedBytes = new AtomicLong();
    /** What has arrived of the folders of one command, through failed tries. */
    private KnownBlobs known = new KnownBlobs();

    private long knownIndex;

    private final Vault vault;
    private final LineWriter writer;
    private final Backlog backlog;
    private final Source source;
    private final RandomGenerator random;

    Shipper(Vault vault, LineWriter writer, Source source, RandomGenerator random) {
        this.vault = vault;
        this.writer = writer;
        this.backlog = source.backlog();
        this.source = source;
        this.random = random;
    }

    long shippedBytes() {
        return shippedBytes.get();
    }

    /** Ships all that is applied now, or marks the gap where it was dropped. */
    void ship() throws IOException {
        long applied = source.machine().appliedIndex();
        writer.checkLatest();
        while (true) {
            long shipped = writer.current().tail().getLastIndex();
            backlog.dropThrough(shipped);
            if (shipped >= applied) return;
            List<Backlog.Entry> batch = backlog.oldest(applied, SEGMENT_BYTES);
            List<Segment.Entry> entries = new ArrayList<>();
            for (Backlog.Entry entry : batch) {
                Segment.Entry.Builder stored = Segment.Entry.newBuilder()
                        .setCommand(entry.command())
                        .setMillis(entry.millis())
                        .putAllStaged(upload(entry));
                if (entry.split() instanceof SplitGroup split)
                    stored.getSplitBuilder().setAt(split.getAt()).setFamily(split.getFamily());
                entries.add(stored.build());
            }
            writer.append(batch.isEmpty() ? applied + 1 : batch.getFirst().index(), entries);
            shippedBytes.addAndGet(
                    batch.stream().mapToLong(Backlog.Entry::weight).sum());
        }
    }

    private Map<String, Blob> upload(Backlog.Entry entry) throws IOException {
        if (entry.staged() == null) return Map.of();
        Path links;
        try {
            links = Futures.await(entry.staged()).path();
        } catch (IOException e) {
            backlog.dropThrough(entry.index());
            throw e;
        }
        if (knownIndex != entry.index()) known = new KnownBlobs();
        knownIndex = entry.index();
        Map<String, Blob> roots = new HashMap<>();
        try (Packer packer = new Packer(
                vault, pack -> writer.id().stagedPack(entry.index(), pack), () -> random.nextLong() | 1, known)) {
            TreeWriter trees = new TreeWriter(packer, source.watchDisk("an import's upload"));
            for (String name : source.volume().list(links)) roots.put(name, trees.write(links.resolve(name)));
            shippedBytes.addAndGet(
                    packer.finish().values().stream().mapToLong(size -> size).sum());
        }
        known = new KnownBlobs();
        if (!backlog.holds(entry))
            throw new IOException("the files of command " + entry.index() + " were dropped before they were shipped");
        return roots;
    }
}
