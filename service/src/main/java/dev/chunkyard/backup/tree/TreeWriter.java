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
import org.jspecify.annotations.Nullable;

/** Stores a folder that stands still: region files chunk by chunk, and whatever else is there as it is. */
public final class TreeWriter {
    private static final int PIECE_BYTES = 1 << 20;
    private static final int STEP_CHUNKS = 64;

    /** Files that have several names are read once. */
    private final Map<Object, Node> byInode = new HashMap<>();

    private final ByteBuffer buffer = ByteBuffer.allocate(PIECE_BYTES);
    private final Disk disk = new LocalDisk();
    private final Packer packer;
    private final DiskAction betweenSteps;

    /** {@code betweenSteps} may rest, or end the job by throwing. */
    public TreeWriter(Packer packer, DiskAction betweenSteps) {
        this.packer = packer;
        this.betweenSteps = betweenSteps;
    }

    public Blob write(Path folder) throws IOException {
        Folder.Builder listing = Folder.newBuilder();
        for (String name : disk.list(folder)) listing.putNodes(name, node(folder.resolve(name)));
        return packer.listing(listing.build());
    }

    private Node node(Path path) throws IOException {
        betweenSteps.run();
        BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
        if (attributes.isDirectory())
            return Node.newBuilder().setFolder(write(path)).build();
        Object inode = attributes.size() < RegionHeader.BYTES ? null : attributes.fileKey();
        if (inode != null && byInode.get(inode) instanceof Node same) return same;
        Node.Builder node = Node.newBuilder();
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            if (RegionPos.ofFileName(String.valueOf(path.getFileName())) != null
                    && region(file) instanceof Region region) node.setRegion(packer.listing(region));
            else node.setFile(pieces(file));
        }
        if (inode != null) byInode.put(inode, node.build());
        return node.build();
    }

    /** Null for a file that is not sound. That is kept byte for byte, since a repair may find more in it. */
    private @Nullable Region region(DiskFile file) throws IOException {
        RegionHeader header = new RegionHeader(file.readUpTo(0, RegionHeader.BYTES));
        if (header.isEmpty()) return null;
        ByteBuffer times = ByteBuffer.wrap(header.image(), RegionHeader.SECTOR, RegionHeader.SECTOR)
                .slice();
        BitSet taken = new BitSet();
        taken.set(0, 2);
        Region.Builder region = Region.newBuilder();
        for (int slot = 0; slot < RegionPos.SLOTS; slot++) {
            if (!header.has(slot)) continue;
            int first = header.firstSector(slot);
            int end = first + header.sectorCount(slot);
            if (!taken.get(first, end).isEmpty()) return null;
            taken.set(first, end);
            int read = read(file, (long) first * RegionHeader.SECTOR, (end - first) * RegionHeader.SECTOR);
            int length = read < 5 ? 0 : buffer.getInt(0);
            if (length < 1 || length > read) return null;
            region.addChunks(Region.Chunk.newBuilder()
                    .setSlot(slot)
                    .setEpochSecond(times.getInt(slot * 4))
                    // Minestom's AnvilLoader counts the length field too, which can point past the data.
                    .setSectors(packer.data(buffer.array(), Math.min(read, 4 + length))));
            if (region.getChunksCount() % STEP_CHUNKS == 0) betweenSteps.run();
        }
        return region.build();
    }

    private Node.Pieces pieces(DiskFile file) throws IOException {
        Node.Pieces.Builder pieces = Node.Pieces.newBuilder();
        for (long at = 0, size = file.size(); at < size; at += PIECE_BYTES) {
            pieces.addPieces(packer.data(buffer.array(), read(file, at, PIECE_BYTES)));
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
