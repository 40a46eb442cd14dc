package dev.chunkyard.region;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.VoidChunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One region, lent out by {@link Regions}: close it to give it back. It reads; {@link RegionWriter} writes. The file is
 * opened at the first read, and a missing one is an empty region. The chunks of its {@link VoidTable} read as any other.
 */
public final class RegionFile implements AutoCloseable {
    /** The bit of the compression byte that says that the payload lies in a file of its own. */
    static final int EXTERNAL = 128;

    /** A slot's bytes or its entry in the void table, and what is known of it. With neither there is always a verdict. */
    public record Stored(
            ChunkPos pos,
            @Nullable Payload bytes,
            @Nullable VoidChunk entry,
            @Nullable Verdict verdict) {
        /** The chunk as Anvil holds it, which for an entry is made now. */
        public @Nullable Payload payload() {
            return entry != null ? entry.payload(pos) : bytes;
        }

        public Decoded decode(boolean hasSky) {
            if (verdict instanceof Verdict.Unusable(Decoded.Unusable cause)) return cause;
            if (entry != null) return entry.at(pos, hasSky);
            return bytes == null || verdict instanceof Verdict.Absent
                    ? new Decoded.Absent()
                    : ChunkDecoder.decode(bytes, pos, hasSky);
        }
    }

    /** What a header switch replaces, all at once. */
    private record Opened(
            @Nullable DiskFile file,
            RegionHeader header,
            @Nullable String headerDamage,
            VoidTable voids) {
        /** Why nothing can be said of a slot, if so. */
        @Nullable
        String damage(int slot) {
            return headerDamage != null || header.has(slot) ? headerDamage : voids.damage();
        }

        boolean has(int slot) {
            return header.has(slot) || voids.get(slot) != null;
        }
    }

    private final Consumer<RegionFile> giveBack;
    private final Volume volume;
    private final RegionFolder folder;
    private final RegionPos pos;
    private final RegionSemaphore semaphore;
    private final AtomicReferenceArray<@Nullable Verdict> verdicts = new AtomicReferenceArray<>(RegionPos.SLOTS);
    private volatile @Nullable Opened opened;

    /** Guarded by the lender. */
    int borrowers;

    /** The header in memory is logged but not yet in the file, so the region must not be opened afresh. */
    volatile boolean headerUnwritten;

    RegionFile(
            Consumer<RegionFile> giveBack,
            Volume volume,
            RegionFolder folder,
            RegionPos pos,
            RegionSemaphore semaphore) {
        this.giveBack = giveBack;
        this.volume = volume;
        this.folder = folder;
        this.pos = pos;
        this.semaphore = semaphore;
    }

    public RegionSemaphore semaphore() {
        return semaphore;
    }

    public RegionPos pos() {
        return pos;
    }

    public Path path() {
        return folder.path().resolve(pos.fileName());
    }

    RegionFolder folder() {
        return folder;
    }

    public RegionHeader header() throws IOException {
        return open().header();
    }

    public VoidTable voids() throws IOException {
        return open().voids();
    }

    public Path voidPath() {
        return folder.path().resolve(pos.voidFileName());
    }

    /** Why no chunk of the region can be read, if so. */
    public @Nullable String headerDamage() throws IOException {
        return open().headerDamage();
    }

    /** The chunks that the header and the void table have. If either is damaged, that could be any. */
    public List<ChunkPos> chunks() throws IOException {
        Opened now = open();
        return IntStream.range(0, RegionPos.SLOTS)
                .filter(slot -> now.damage(slot) != null || now.has(slot))
                .mapToObj(pos::chunk)
                .sorted()
                .toList();
    }

    /** What is known of a chunk without reading it. */
    public @Nullable Verdict verdict(ChunkPos chunk) throws IOException {
        Opened now = open();
        int slot = RegionPos.slot(chunk);
        if (now.damage(slot) instanceof String damage) return damaged(damage);
        return now.has(slot) ? verdicts.get(slot) : Verdict.ABSENT;
    }

    /**
     * Notes what {@link #read} bytes were, and returns whether that is news. A checkpoint that has replaced them
     * meanwhile has left its own verdict.
     */
    @CanIgnoreReturnValue
    public boolean remember(ChunkPos chunk, Verdict verdict) {
        return verdicts.compareAndSet(RegionPos.slot(chunk), null, verdict);
    }

    public Stored read(ChunkPos chunk) throws IOException {
        open();
        int slot = RegionPos.slot(chunk);
        byte[] sectors;
        byte[] external = null;
        Verdict verdict;
        try (var _ = semaphore.take(RegionSemaphore.Operation.LOAD)) {
            Opened now = open();
            verdict = verdict(chunk);
            if (now.damage(slot) != null) return new Stored(chunk, null, null, verdict);
            if (now.file() == null || !now.header().has(slot))
                return new Stored(chunk, null, now.voids().get(slot), verdict);
            if (now.header().firstSector(slot) < 2)
                return new Stored(chunk, null, null, damaged("its pointer leads into the header of " + pos.fileName()));
            sectors = now.file()
                    .readUpTo(
                            (long) now.header().firstSector(slot) * RegionHeader.SECTOR,
                            now.header().sectorCount(slot) * RegionHeader.SECTOR);
            if (sectors.length > 4 && (sectors[4] & EXTERNAL) != 0) external = readExternal(chunk);
        }
        try {
            return new Stored(chunk, unwrap(chunk, sectors, external), null, verdict);
        } catch (FormatException e) {
            return new Stored(chunk, null, null, damaged(e.getMessage() + " in " + pos.fileName()));
        }
    }

    /** Whatever a sector says that it starts, which only decoding can confirm. Only for a region that is not being written. */
    public @Nullable Payload payloadAt(long offset) throws IOException {
        DiskFile file = open().file();
        if (file == null) return null;
        byte[] head = file.readUpTo(offset, 5);
        int length = head.length < 5 || (head[4] & EXTERNAL) != 0
                ? 0
                : ByteBuffer.wrap(head).getInt();
        if (length < 2 || length > 255 * RegionHeader.SECTOR) return null;
        try {
            return new Payload(Compression.byId(head[4]), file.readUpTo(offset + 5, length - 1));
        } catch (FormatException _) {
            return null;
        }
    }

    /** The content of a chunk's own file, or null if that is missing or too large to be one. */
    public byte @Nullable [] readExternal(ChunkPos chunk) throws IOException {
        Path path = folder.path().resolve(RegionPos.externalName(chunk));
        int limit = Limits.CHUNK_BYTES + (1 << 20);
        return volume.stat(path) instanceof Disk.Entry entry && entry.size() <= limit ? volume.read(path, limit) : null;
    }

    private static Payload unwrap(ChunkPos chunk, byte[] sectors, byte @Nullable [] external) {
        if (sectors.length < 5) throw new FormatException("its pointer leads to no data");
        Compression compression = Compression.byId(sectors[4] & (EXTERNAL - 1));
        if ((sectors[4] & EXTERNAL) != 0) {
            if (external == null)
                throw new FormatException(
                        RegionPos.externalName(chunk) + " is missing or past the size limit, though named");
            return new Payload(compression, external);
        }
        int length = ByteBuffer.wrap(sectors).getInt();
        // Minestom's AnvilLoader counts the length field too, which can point four bytes past the data.
        if (length < 1 || length > sectors.length)
            throw new FormatException("its length of " + length + " does not fit its sectors");
        return new Payload(compression, Arrays.copyOfRange(sectors, 5, Math.min(sectors.length, 4 + length)));
    }

    /** Points readers at new sectors. */
    void switchHeader(RegionHeader header, Map<ChunkPos, Verdict> written) throws IOException {
        try (var _ = semaphore.take(RegionSemaphore.Operation.CHECKPOINT)) {
            Opened old = open();
            written.forEach((chunk, verdict) -> verdicts.set(RegionPos.slot(chunk), verdict));
            opened = new Opened(old.file(), header, null, old.voids());
        }
    }

    /** Points readers at the table that is now in its file. */
    void switchVoids(VoidTable voids, Map<ChunkPos, Verdict> written) throws IOException {
        try (var _ = semaphore.take(RegionSemaphore.Operation.CHECKPOINT)) {
            Opened old = open();
            written.forEach((chunk, verdict) -> verdicts.set(RegionPos.slot(chunk), verdict));
            opened = new Opened(old.file(), old.header(), old.headerDamage(), voids);
        }
    }

    /** Renames a prepared file over this one, and points readers at it. Slots that it changes are in {@code written}. */
    public void switchFile(Path prepared, Map<ChunkPos, Verdict> written) throws IOException {
        try (var _ = semaphore.take(RegionSemaphore.Operation.CHECKPOINT)) {
            synchronized (this) {
                closeFile();
                volume.move(prepared, path());
                written.forEach((chunk, verdict) -> verdicts.set(RegionPos.slot(chunk), verdict));
            }
        }
    }

    private Opened open() throws IOException {
        Opened now = opened;
        if (now != null) return now;
        synchronized (this) {
            now = opened;
            if (now == null) opened = now = readHeader();
            return now;
        }
    }

    private Opened readHeader() throws IOException {
        VoidTable voids = VoidTable.read(volume, folder.path(), pos);
        DiskFile file;
        try {
            file = volume.open(path(), Disk.Mode.READ);
        } catch (NoSuchFileException _) {
            return new Opened(null, new RegionHeader(new byte[0]), null, voids);
        }
        try {
            byte[] start = file.readUpTo(0, RegionHeader.BYTES + 1);
            RegionHeader header = new RegionHeader(start);
            // Calling these chunks absent would have shards generate new ones over them.
            boolean lost = header.isEmpty() && start.length > RegionHeader.BYTES;
            boolean cut = start.length > 0 && start.length < RegionHeader.BYTES;
            return new Opened(
                    file,
                    header,
                    lost || cut ? "the header of " + pos.fileName() + (cut ? " is cut short" : " is blank") : null,
                    voids);
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    synchronized void closeFile() throws IOException {
        Opened old = opened;
        opened = null;
        if (old != null && old.file() != null) old.file().close();
    }

    private static Verdict damaged(String reason) {
        return new Verdict.Unusable(new Decoded.Damaged(reason));
    }

    @Override
    public void close() {
        giveBack.accept(this);
    }
}
