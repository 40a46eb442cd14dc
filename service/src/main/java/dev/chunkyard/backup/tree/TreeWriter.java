package dev.chunkyard.backup.tree;

import dev.chunkyard.backup.store.Stored.Blob;
import dev.chunkyard.backup.store.Stored.Folder;
import dev.chunkyard.backup.store.Stored.Node;
import dev.chunkyard.backup.store.Stored.Region;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.region.RegionHeader;
import dev.chunkyard.region.RegionPos;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Stores a folder that stands still: region files chunk by chunk, and whatever else is there as it is. */
public final class TreeWriter {
    private static final int PIECE_BYTES = 1 << 20;
    private static final int STEP_CHUNKS = 64;
    private static final int RUN_SECTORS = 64;
    private static final int SECTOR = RegionHeader.SECTOR;

    /** Files that have several names are read once. */
    private final Map<Object, Node> byInode = new HashMap<>();

    private final ByteBuffer buffer = ByteBuffer.allocateDirect(PIECE_BYTES);
    private final byte[] copy = new byte[PIECE_BYTES];
    private final CRC32C crc = new CRC32C();
    private final Disk disk = new LocalDisk();
    private final Packer packer;
    private final DiskAction betweenSteps;

    /** {@code betweenSteps} may rest, or end the job by throwing. */
    public TreeWriter(Packer packer, DiskAction betweenSteps) {
        this.packer = packer;
        this.betweenSteps = betweenSteps;
    }

    public Blob write(Path folder) throws IOException {
        return folder(folder, packer.known().root());
    }

    /** {@code before} is what the last base had at this path. */
    private Blob folder(Path folder, Node before) throws IOException {
        Map<String, Node> nodes = packer.known().nodesOf(before);
        Folder.Builder listing = Folder.newBuilder();
        for (String name : disk.list(folder))
            listing.putNodes(name, node(folder.resolve(name), nodes.getOrDefault(name, Node.getDefaultInstance())));
        return packer.listing(listing.build());
    }

    private Node node(Path path, Node before) throws IOException {
        betweenSteps.run();
        BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
        if (attributes.isDirectory())
            return Node.newBuilder().setFolder(folder(path, before)).build();
        Object inode = attributes.size() < RegionHeader.BYTES ? null : attributes.fileKey();
        if (inode != null && byInode.get(inode) instanceof Node same) return same;
        Node.Builder node = Node.newBuilder();
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            if (RegionPos.ofFileName(String.valueOf(path.getFileName())) != null
                    && region(file, before) instanceof Region region) node.setRegion(packer.listing(region));
            else node.setFile(pieces(file));
        }
        if (inode != null) byInode.put(inode, node.build());
        return node.build();
    }

    /** Null for a file that is not sound. That is kept byte for byte, since a repair may find more in it. */
    private @Nullable Region region(DiskFile file, Node before) throws IOException {
        RegionHeader header = new RegionHeader(file.readUpTo(0, RegionHeader.BYTES));
        if (header.isEmpty()) return null;
        ByteBuffer times = ByteBuffer.wrap(header.image(), SECTOR, SECTOR).slice();
        BitSet taken = new BitSet();
        taken.set(0, 2);
        Region.Chunk[] earlier = new Region.Chunk[RegionPos.SLOTS];
        for (Region.Chunk chunk : packer.known().chunksOf(before)) earlier[chunk.getSlot()] = chunk;
        Region.Builder region = Region.newBuilder();
        int runFirst = 0, runEnd = 0, runBytes = 0;
        for (int slot = 0; slot < RegionPos.SLOTS; slot++) {
            if (!header.has(slot)) continue;
            int first = header.firstSector(slot);
            int end = first + header.sectorCount(slot);
            if (!taken.get(first, end).isEmpty()) return null;
            taken.set(first, end);
            if (first < runFirst || end > runEnd) {
                runFirst = first;
                runEnd = endOfRun(header, slot);
                runBytes = read(file, (long) first * SECTOR, (runEnd - first) * SECTOR);
            }
            int at = (first - runFirst) * SECTOR;
            int read = Math.min(runBytes - at, (end - first) * SECTOR);
            int length = read < 5 ? 0 : buffer.getInt(at);
            if (length < 1 || length > read) return null;
            // Minestom's AnvilLoader counts the length field too, which can point past the data.
            region.addChunks(chunk(slot, times.getInt(slot * 4), at, Math.min(read, 4 + length), earlier[slot]));
            if (region.getChunksCount() % STEP_CHUNKS == 0) betweenSteps.run();
        }
        return region.build();
    }

    /** The sector after the chunks that follow each other from this slot on, of as many as make one read. */
    private static int endOfRun(RegionHeader header, int slot) {
        int first = header.firstSector(slot);
        int end = first + header.sectorCount(slot);
        while (++slot < RegionPos.SLOTS
                && header.firstSector(slot) == end
                && end + header.sectorCount(slot) - first <= RUN_SECTORS) end += header.sectorCount(slot);
        return end;
    }

    /** A chunk is not hashed again if its place, time, length and checksum are all as they were. */
    private Region.Chunk chunk(int slot, int time, int at, int length, Region.@Nullable Chunk before)
            throws IOException {
        crc.reset();
        crc.update(buffer.slice(at, length));
        int checksum = (int) crc.getValue();
        if (before != null
                && checksum != 0
                && before.getChecksum() == checksum
                && before.getEpochSecond() == time
                && before.getSectors().getLength() == length
                && packer.reuse(before.getSectors())) return before;
        return Region.Chunk.newBuilder()
                .setSlot(slot)
                .setEpochSecond(time)
                .setSectors(data(at, length))
                .setChecksum(checksum)
                .build();
    }

    private Blob data(int at, int length) throws IOException {
        buffer.get(at, copy, 0, length);
        return packer.data(copy, length);
    }

    private Node.Pieces pieces(DiskFile file) throws IOException {
        Node.Pieces.Builder pieces = Node.Pieces.newBuilder();
        for (long at = 0, size = file.size(); at < size; at += PIECE_BYTES) {
            pieces.addPieces(data(0, read(file, at, PIECE_BYTES)));
            betweenSteps.run();
        }
        return pieces.build();
    }

    private int read(DiskFile file, long offset, int length) throws IOException {
        buffer.clear().limit(length);
        while (buffer.hasRemaining()) {
            if (file.read(buffer, offset + buffer.position()) < 0) break;
        }
        return buffer.position();
    }
}
