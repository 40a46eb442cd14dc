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
import java.nio.file.Path;
import java.util.ArrayList;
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

    private record Placement(Path file, long offset, Blob blob) {}

    private static final int ROUND_BLOBS = 250_000;
    private static final int DOWNLOADS = 8;

    private final Map<Long, List<Placement>> byPack = new TreeMap<>();
    private final Map<Node, Path> firstCopies = new HashMap<>();
    private final Map<Path, Path> links = new LinkedHashMap<>();
    private final List<Path> files = new ArrayList<>();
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
        Transfers.each(files.iterator(), DOWNLOADS, this::syncFile, _ -> true);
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
        files.add(path);
        try (DiskFile file = volume.open(path, Disk.Mode.CREATE)) {
            long offset = 0;
            for (Blob piece : node.getFile().getPiecesList()) {
                place(path, offset, piece);
                offset += piece.getLength();
            }
            if (!node.hasRegion()) return;
            RegionHeader header = new RegionHeader(new byte[0]);
            int sector = 2;
            for (Region.Chunk chunk : reader.region(node.getRegion()).getChunksList()) {
                int count = Math.ceilDiv(chunk.getSectors().getLength(), RegionHeader.SECTOR);
                header.set(chunk.getSlot(), sector, count, chunk.getEpochSecond());
                place(path, (long) sector * RegionHeader.SECTOR, chunk.getSectors());
                sector += count;
            }
            file.writeFully(header.image(), 0);
            file.writeFully(new byte[1], (long) sector * RegionHeader.SECTOR - 1);
        }
    }

    private void place(Path file, long offset, Blob blob) {
        byPack.computeIfAbsent(blob.getPack(), _ -> new ArrayList<>()).add(new Placement(file, offset, blob));
        placements++;
        totalBytes += blob.getLength();
    }

    private void fill() throws IOException {
        Transfers.each(byPack.values().iterator(), DOWNLOADS, this::write, bytes -> {
            doneBytes += bytes;
            progress.at(doneBytes, totalBytes);
            return true;
        });
        byPack.clear();
        placements = 0;
    }

    /** Those of one file lie together. */
    private long write(List<Placement> ofOnePack) throws IOException {
        ByteString pack = reader.fetch(ofOnePack.getFirst().blob().getPack());
        long bytes = 0;
        for (int i = 0; i < ofOnePack.size(); ) {
            Path path = ofOnePack.get(i).file();
            try (DiskFile file = volume.open(path, Disk.Mode.WRITE)) {
                for (; i < ofOnePack.size() && ofOnePack.get(i).file().equals(path); i++) {
                    Placement placement = ofOnePack.get(i);
                    file.writeFully(reader.check(pack, placement.blob()), placement.offset());
                    bytes += placement.blob().getLength();
                }
            }
        }
        return bytes;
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
