package dev.chunkyard.backup.tree;

import com.google.protobuf.ByteString;
import dev.chunkyard.backup.store.Stored.Blob;
import dev.chunkyard.backup.store.Stored.Node;
import dev.chunkyard.backup.store.Stored.Region;
import dev.chunkyard.backup.store.Transfers;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.region.RegionHeader;
import dev.chunkyard.transfer.WorldPaths;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Turns a stored tree into files. It first lays out many files, and then fetches each pack that they need once and writes
 * its blobs into their places, so the cost does not depend on how the chunks are scattered over the packs.
 */
public final class Unpacker {
    /** Hears how many bytes are written, of those that are known so far. */
    public interface Progress {
        void at(long done, long total);
    }

    /** {@code room} is the blob's length with the padding after it. */
    private record Placement(Path file, long offset, int room, Blob blob) {}

    /** What a pack holds, with the parts of each file together, and the files that need no later pack. */
    private record Share(List<Placement> placements, List<Path> completes) {}

    private static final int ROUND_BLOBS = 250_000;
    private static final int DOWNLOADS = 8;
    private static final int WRITE_BYTES = 256 << 10;
    private static final int SECTOR = RegionHeader.SECTOR;
    private static final byte[] PADDING = new byte[SECTOR];

    /** Newest first: those hold a little of many files, and the old ones then complete one file after another. */
    private final Map<Long, Share> byPack = new TreeMap<>(Comparator.reverseOrder());

    private final Map<Node, Path> firstCopies = new HashMap<>();
    private final Map<Path, Path> links = new LinkedHashMap<>();
    private final List<Path> folders = new ArrayList<>();
    private int placements;
    private long doneBytes;
    private long totalBytes;

    private final TreeReader reader;
    private final Volume volume;
    private final Progress progress;

    public Unpacker(TreeReader reader, Volume volume, Progress progress) {
        this.reader = reader;
        this.volume = volume;
        this.progress = progress;
    }

    /** Durably fills a folder with what is {@code wanted}. Equal region files become one, as in clones and snapshots. */
    public void unpack(Blob root, Path folder, Predicate<Path> wanted) throws IOException {
        layOut(root, folder, wanted);
        fill();
        for (var link : links.entrySet()) volume.link(link.getValue(), link.getKey());
        Transfers.each(folders.iterator(), DOWNLOADS, this::syncFolder, _ -> true);
    }

    private void layOut(Blob listing, Path folder, Predicate<Path> wanted) throws IOException {
        volume.createDirectory(folder);
        folders.add(folder);
        for (var named : reader.folder(listing).entrySet()) {
            Path path = WorldPaths.resolve(folder, named.getKey());
            Node node = named.getValue();
            if (!wanted.test(path)) continue;
            if (node.hasFolder()) layOut(node.getFolder(), path, wanted);
            else if (node.hasRegion() && firstCopies.putIfAbsent(node, path) instanceof Path first)
                links.put(path, first);
            else layOutFile(node, path);
            if (placements >= ROUND_BLOBS) fill();
        }
    }

    private void layOutFile(Node node, Path path) throws IOException {
        List<Placement> parts = new ArrayList<>();
        try (DiskFile file = volume.open(path, Disk.Mode.CREATE)) {
            long offset = 0;
            for (Blob piece : node.getFile().getPiecesList()) {
                parts.add(new Placement(path, offset, piece.getLength(), piece));
                offset += piece.getLength();
            }
            if (node.hasRegion()) {
                RegionHeader header = new RegionHeader(new byte[0]);
                int sector = 2;
                for (Region.Chunk chunk : reader.region(node.getRegion()).getChunksList()) {
                    int count = Math.ceilDiv(chunk.getSectors().getLength(), SECTOR);
                    header.set(chunk.getSlot(), sector, count, chunk.getEpochSecond());
                    parts.add(new Placement(path, (long) sector * SECTOR, count * SECTOR, chunk.getSectors()));
                    sector += count;
                }
                file.writeFully(header.image(), 0);
            }
        }
        long oldest = Long.MAX_VALUE;
        for (Placement part : parts) {
            shareOf(part.blob().getPack()).placements().add(part);
            oldest = Math.min(oldest, part.blob().getPack());
            totalBytes += part.blob().getLength();
        }
        placements += parts.size();
        shareOf(oldest).completes().add(path);
    }

    private Share shareOf(long pack) {
        return byPack.computeIfAbsent(pack, _ -> new Share(new ArrayList<>(), new ArrayList<>()));
    }

    /** Syncs each file as soon as it is whole, so that the disk works while the rest is fetched. */
    private void fill() throws IOException {
        try (Transfers<Path> syncs = new Transfers<>()) {
            Transfers.each(byPack.values().iterator(), DOWNLOADS, this::write, share -> {
                for (Path file : share.completes()) {
                    if (syncs.count() == DOWNLOADS) {
                        var _ = syncs.takeOldest();
                    }
                    syncs.start(() -> syncFile(file));
                }
                for (Placement placement : share.placements())
                    doneBytes += placement.blob().getLength();
                progress.at(doneBytes, totalBytes);
                return true;
            });
            while (syncs.count() > 0) {
                var _ = syncs.takeOldest();
            }
        }
        byPack.clear();
        placements = 0;
    }

    private Share write(Share share) throws IOException {
        List<Placement> all = share.placements();
        if (all.isEmpty()) return share;
        ByteString pack = reader.fetch(all.getFirst().blob().getPack());
        ByteBuffer buffer = ByteBuffer.allocate(Math.max(
                WRITE_BYTES, all.stream().mapToInt(Placement::room).max().orElseThrow()));
        for (int from = 0, to = 0; from < all.size(); from = to) {
            Path path = all.get(from).file();
            while (to < all.size() && all.get(to).file().equals(path)) to++;
            try (DiskFile file = volume.open(path, Disk.Mode.WRITE)) {
                write(pack, all.subList(from, to), file, buffer);
            }
        }
        return share;
    }

    /** Blobs that follow each other in the file go in one write. */
    private void write(ByteString pack, List<Placement> ofOneFile, DiskFile file, ByteBuffer buffer)
            throws IOException {
        MessageDigest digest = TreeReader.newDigest();
        long start = 0;
        for (Placement placement : ofOneFile) {
            if (placement.offset() != start + buffer.position() || placement.room() > buffer.remaining()) {
                flush(buffer, file, start);
                start = placement.offset();
            }
            reader.copy(pack, placement.blob(), buffer, digest);
            buffer.put(PADDING, 0, placement.room() - placement.blob().getLength());
        }
        flush(buffer, file, start);
    }

    private static void flush(ByteBuffer buffer, DiskFile file, long offset) throws IOException {
        for (buffer.flip(); buffer.hasRemaining(); ) file.write(buffer, offset + buffer.position());
        buffer.clear();
    }

    private Path syncFile(Path path) throws IOException {
        try (DiskFile file = volume.open(path, Disk.Mode.WRITE)) {
            file.sync();
        }
        return path;
    }

    private Path syncFolder(Path path) throws IOException {
        volume.syncDirectory(path);
        return path;
    }
}
