package dev.chunkyard.backup;

import com.google.common.collect.Maps;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.line.LineId;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Manifest;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.backup.tree.KnownBlobs;
import dev.chunkyard.backup.tree.Packer;
import dev.chunkyard.backup.tree.TreeReader;
import dev.chunkyard.backup.tree.TreeWriter;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Pacer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a base when one is due, and lets old ones expire. Each leader begins with one, since files may have been changed
 * while no server ran. Not thread-safe.
 */
final class Bases {
    private record Pinned(StateImage image, long millis) {}

    /** So much log, or a quarter of the last base if that is more, makes the next one due. It bounds a restore's replay. */
    private static final long LOG_BYTES = 64 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(Bases.class);

    /** What failed tries have uploaded, and the last base. */
    private @Nullable KnownBlobs known;

    private volatile long unloggedChanges = -1;
    private long dueAtShippedBytes;
    private boolean unswept;
    private int serial;

    private final Vault vault;
    private final LineWriter writer;
    private final Shipper shipper;
    private final Source source;
    private final BackupPolicy policy;
    private final InstantSource clock;
    private final Meters meters;

    Bases(
            Vault vault,
            LineWriter writer,
            Shipper shipper,
            Source source,
            BackupPolicy policy,
            InstantSource clock,
            Meters meters,
            int firstSerial) {
        this.vault = vault;
        this.writer = writer;
        this.shipper = shipper;
        this.source = source;
        this.policy = policy;
        this.clock = clock;
        this.meters = meters;
        serial = firstSerial;
    }

    /** With nothing due it asks the store nothing. */
    void runDue(BooleanSupplier goOn) throws IOException {
        if (!(writer.own() instanceof Line line)) return;
        if (isDue(line)) take(goOn);
        else if (unswept || kept(line.bases()).size() < line.bases().size()) sweep(commit(null));
    }

    boolean isFirstDue() {
        return unloggedChanges < 0 && writer.own() != null;
    }

    /** Whether files have changed in a way that neither a base nor the log has. Thread-safe. */
    boolean lacksChanges() {
        return source.catalogue().unloggedChanges() > Math.max(0, unloggedChanges);
    }

    private boolean isDue(Line line) {
        if (line.bases().isEmpty() || unloggedChanges != source.catalogue().unloggedChanges()) return true;
        Base last = line.bases().getLast();
        return last.hasEnd()
                || shipper.shippedBytes() >= dueAtShippedBytes
                || (line.tail().getLastIndex() > last.getIndex()
                        && clock.millis() - last.getMillis()
                                >= policy.baseInterval().toMillis());
    }

    private void take(BooleanSupplier goOn) throws IOException {
        // First, so that no file is held for a store that is away.
        Line line = writer.reread();
        if (known == null) known = blobsOf(line);
        LineId id = line.id();
        long firstSegment = line.lastSegment() + 1;
        LongSupplier newIds = () -> (firstSegment << 32) | Integer.toUnsignedLong(serial++);
        long unlogged = source.catalogue().unloggedChanges();
        long shipped = shipper.shippedBytes();
        Pinned pinned;
        Manifest.Builder manifest = Manifest.newBuilder();
        try (Staging.Folder links = source.staging().newFolder();
                Packer packer = new Packer(vault, id::pack, newIds, known)) {
            pinned = pin(links.path());
            DiskAction room = source.watchDisk("the base");
            // A long wait for the store earns as long a rest, which must not hold up a stop.
            Pacer pacer = source.background().pacer(() -> !goOn.getAsBoolean());
            TreeWriter trees = new TreeWriter(packer, () -> {
                if (!goOn.getAsBoolean()) throw new IOException("the backup has stopped");
                room.run();
                pacer.pace();
            });
            manifest.setRoot(trees.write(links.path())).putAllPacks(packer.finish());
        }
        Base base = Base.newBuilder()
                .setId(newIds.getAsLong())
                .setIndex(pinned.image().getIndex())
                .setMillis(pinned.millis())
                .setFirstSegment(firstSegment)
                .setEndSlot(pinned.image().getPlacement().getEndSlot())
                .setFamily(pinned.image().getPlacement().getFamily())
                .build();
        vault.write(
                id.manifest(base.getId()),
                manifest.setImage(pinned.image().toByteString()).build().toByteArray());
        Line committed = commit(base);
        long bytes =
                manifest.getPacksMap().values().stream().mapToLong(size -> size).sum();
        unloggedChanges = unlogged;
        dueAtShippedBytes = shipped + Math.max(LOG_BYTES, bytes / 4);
        meters.bases().increment();
        LOG.info("Backed up a base of {} MiB to line {}", bytes >> 20, id);
        sweep(committed);
    }

    private Pinned pin(Path links) throws IOException {
        CompletableFuture<StateImage> linked = source.machine().atRest(image -> {
            for (Path folder : source.folders())
                Links.tree(
                        source.volume(),
                        folder,
                        links.resolve(String.valueOf(folder.getFileName())),
                        path -> !isTrash(folder, path));
            return image;
        });
        // After the cut, so that the base holds nothing that was asked for later than its time.
        long millis = clock.millis();
        StateImage image = Futures.await(linked);
        source.extra().copyInto(links, image.getIndex());
        return new Pinned(image, millis);
    }

    /** A deleted snapshot, whose files are being removed beside the folder steps. */
    private static boolean isTrash(Path folder, Path path) {
        return folder.endsWith("snapshots")
                && path.getNameCount() == folder.getNameCount() + 2
                && String.valueOf(path.getFileName()).startsWith(".deleted-");
    }

    /** A pack that the store has lost is thereby written anew. */
    private KnownBlobs blobsOf(Line line) throws IOException {
        if (line.bases().isEmpty()) return new KnownBlobs();
        LineId id = line.id();
        try {
            Manifest last = vault.read(id.manifest(line.bases().getLast().getId()), Manifest.parser());
            Set<Long> present = Set.copyOf(
                    id.list(vault.store(), LineId.Kind.PACKS, 0, Long.MAX_VALUE).values());
            return KnownBlobs.of(
                    new TreeReader(vault, id::pack),
                    last.getRoot(),
                    Maps.filterKeys(last.getPacksMap(), present::contains));
        } catch (BadObjectException e) {
            LOG.error("This base uploads everything again, since {}", e.getMessage());
            return new KnownBlobs();
        }
    }

    private Line commit(@Nullable Base added) throws IOException {
        unswept = true;
        return writer.commit(added, this::kept);
    }

    private void sweep(Line line) throws IOException {
        known = null;
        try {
            Retention.sweep(vault, line);
        } catch (BadObjectException e) {
            meters.failures().increment();
            LOG.error("No pack is removed until that base expires, since {}", e.getMessage());
        }
        unswept = false;
    }

    private List<Base> kept(List<Base> bases) {
        return Retention.kept(bases, clock.millis() - policy.keep().toMillis());
    }
}
