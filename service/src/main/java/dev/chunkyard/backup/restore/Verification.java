package dev.chunkyard.backup.restore;

import com.google.common.collect.DiscreteDomain;
import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Blob;
import dev.chunkyard.backup.store.Stored.Head;
import dev.chunkyard.backup.store.Stored.Manifest;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.store.Transfers;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.backup.tree.TreeReader;
import dev.chunkyard.disk.DiskAction;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads every object that a line's moments need, and checks each blob against its hash. */
public final class Verification {
    /** {@code problems} name the objects that are missing or damaged. */
    public record Report(long objects, long bytes, List<String> problems) {
        public Report with(String problem) {
            return new Report(
                    objects,
                    bytes,
                    Stream.concat(problems.stream(), Stream.of(problem)).toList());
        }
    }

    private static final int DOWNLOADS = 8;
    private static final int MOST_TRIES = 3;

    private final Set<String> problems = new LinkedHashSet<>();
    private long objects;
    private long bytes;

    private final Vault vault;
    private final Line line;
    private final Restore.Progress progress;

    private Verification(Vault vault, Line line, Restore.Progress progress) {
        this.vault = vault;
        this.line = line;
        this.progress = progress;
    }

    /** Starts over if objects may be missing only since retention has removed them meanwhile. */
    public static Report of(Vault vault, Line line, Restore.Progress progress) throws IOException {
        Line checked = line;
        for (int tries = 1; ; tries++) {
            Report report = once(vault, checked, progress);
            if (report.problems().isEmpty()
                    || tries == MOST_TRIES
                    || checked.bases().isEmpty()) return report;
            long oldest = checked.bases().getFirst().getId();
            checked = Line.read(vault, line.id());
            if (checked.bases().isEmpty() || checked.bases().getFirst().getId() == oldest) return report;
        }
    }

    private static Report once(Vault vault, Line line, Restore.Progress progress) throws IOException {
        Verification run = new Verification(vault, line, progress);
        line.problems().forEach(run::note);
        run.attempt(() -> {
            var _ = vault.find(line.id().head(), Head.parser());
        });
        run.checkBases();
        run.checkLog();
        return new Report(run.objects, run.bytes, List.copyOf(run.problems));
    }

    private void checkBases() throws IOException {
        TreeReader reader = new TreeReader(vault, line.id()::pack);
        Map<Long, Set<Blob>> byPack = new TreeMap<>();
        for (Base base : line.bases()) {
            attempt(() -> {
                ByteString manifest = vault.read(line.id().manifest(base.getId()));
                count(manifest.size());
                collect(reader, Manifest.parseFrom(manifest).getRoot(), byPack);
            });
        }
        checkPacks(reader, byPack, "Checking bases");
    }

    private void checkLog() throws IOException {
        RangeSet<Long> needed = TreeRangeSet.create();
        for (Base base : line.bases()) {
            if (line.lastSegment(base) >= base.getFirstSegment())
                needed.add(Range.closed(base.getFirstSegment(), line.lastSegment(base)));
        }
        Set<Long> numbers = ImmutableRangeSet.copyOf(needed).asSet(DiscreteDomain.longs());
        long before = objects;
        Transfers.each(numbers.iterator(), DOWNLOADS, number -> attempt(() -> checkSegment(number)), _ -> {
            progress.at("Checking the log", "segments", Math.min(objects - before, numbers.size()), numbers.size());
            return true;
        });
    }

    private void checkSegment(long number) throws IOException {
        Segment segment = vault.read(line.id().segment(number), Segment.parser());
        count(segment.getSerializedSize());
        long index = segment.getLastIndex() - segment.getEntriesCount();
        for (Segment.Entry entry : segment.getEntriesList()) {
            long own = ++index;
            if (entry.getStagedCount() == 0 || own <= line.bases().getFirst().getIndex()) continue;
            TreeReader reader = new TreeReader(vault, pack -> line.id().stagedPack(own, pack));
            Map<Long, Set<Blob>> byPack = new TreeMap<>();
            for (Blob root : entry.getStagedMap().values()) collect(reader, root, byPack);
            checkPacks(reader, byPack, null);
        }
    }

    private static void collect(TreeReader reader, Blob root, Map<Long, Set<Blob>> byPack) throws IOException {
        reader.eachBlob(
                root,
                blob -> byPack.computeIfAbsent(blob.getPack(), _ -> new HashSet<>())
                        .add(blob));
    }

    private void checkPacks(TreeReader reader, Map<Long, Set<Blob>> byPack, @Nullable String stage) throws IOException {
        AtomicLong done = new AtomicLong();
        Transfers.each(
                byPack.entrySet().iterator(),
                DOWNLOADS,
                blobs -> attempt(() -> {
                    ByteString pack = reader.fetch(blobs.getKey());
                    count(pack.size());
                    for (Blob blob : blobs.getValue()) {
                        var _ = reader.check(pack, blob);
                    }
                }),
                _ -> {
                    if (stage != null) progress.at(stage, "packs", done.incrementAndGet(), byPack.size());
                    return true;
                });
    }

    @CanIgnoreReturnValue
    private boolean attempt(DiskAction check) throws IOException {
        try {
            check.run();
            return true;
        } catch (BadObjectException e) {
            note(e);
            return false;
        }
    }

    private synchronized void note(BadObjectException problem) {
        problems.add(String.valueOf(problem.getMessage()));
    }

    private synchronized void count(long size) {
        objects++;
        bytes += size;
    }
}
