package dev.chunkyard.region;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.DiskFile;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.VoidChunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Writes chunks into a region so that a crash leaves each one old or new: payloads into free sectors, sync, log the
 * header, write it, sync. Sectors that the old header points to stay untouched until the next write. One writer at a
 * time.
 *
 * <p>A void chunk that has no sector goes into the {@link VoidTable}. One that has a sector keeps it until the region is
 * trimmed, since readers take the sector first. An entry is dropped only once its chunk's sector is durable.
 */
public final class RegionWriter {
    /** A chunk to store, and what it is. A void one needs no payload. */
    public record Write(@Nullable Payload payload, Verdict verdict) {}

    /** Reads a payload when it is needed. */
    public interface Bytes {
        Payload read() throws IOException;
    }

    /** A chunk to copy, and what it is. */
    public record Source(Bytes bytes, Verdict verdict) {}

    /** Makes a header's image durable elsewhere, since the header has no checksum and its write may tear. */
    public interface HeaderLog {
        void log(byte[] image) throws IOException;
    }

    private static final int MAX_INLINE_BYTES = 255 * RegionHeader.SECTOR - 5;

    private final Volume volume;
    private final RegionFile region;
    private final Path folder;

    public RegionWriter(Volume volume, RegionFile region) {
        this.volume = volume;
        this.region = region;
        this.folder = region.folder().path();
    }

    public void write(SortedMap<ChunkPos, Write> chunks, long epochSecond, HeaderLog log) throws IOException {
        if (region.headerDamage() instanceof String damage) throw new IOException(damage + "; run `chunkyard repair`");
        VoidTable table = region.voids();
        Map<Integer, VoidChunk> voids = new HashMap<>(table.bySlot());
        Map<ChunkPos, Verdict> ofVoids = new HashMap<>();
        Map<ChunkPos, Verdict> ofOthers = new HashMap<>();
        SortedMap<ChunkPos, Payload> others = new TreeMap<>();
        for (var chunk : chunks.entrySet()) {
            ChunkPos pos = chunk.getKey();
            Write write = chunk.getValue();
            VoidChunk asVoid = Verdict.asVoid(write.verdict());
            if (asVoid != null && table.damage() == null && !region.header().has(RegionPos.slot(pos))) {
                voids.put(RegionPos.slot(pos), asVoid);
                ofVoids.put(pos, write.verdict());
            } else {
                voids.remove(RegionPos.slot(pos));
                others.put(
                        pos,
                        write.payload() != null
                                ? write.payload()
                                : requireNonNull(asVoid).payload(pos));
                ofOthers.put(pos, write.verdict());
            }
        }
        if (!others.isEmpty()) writeSectors(others, ofOthers, epochSecond, log);
        if (!ofVoids.isEmpty() || voids.size() < table.bySlot().size()) writeVoids(voids, ofVoids);
    }

    private void writeVoids(Map<Integer, VoidChunk> voids, Map<ChunkPos, Verdict> verdicts) throws IOException {
        VoidTable table = VoidTable.of(voids);
        volume.createDirectories(region.folder().world(), folder);
        volume.replace(region.voidPath(), table.encode(region.pos()));
        region.switchVoids(table, verdicts);
    }

    private void writeSectors(
            SortedMap<ChunkPos, Payload> chunks, Map<ChunkPos, Verdict> verdicts, long epochSecond, HeaderLog log)
            throws IOException {
        Set<String> present = new HashSet<>(volume.list(folder));
        RegionHeader header = new RegionHeader(region.header().image());
        if (header.isEmpty()) {
            // A new file appears whole, so that a blank header is always damage.
            volume.createDirectories(region.folder().world(), folder);
            Path prepared = volume.prepare(region.path(), file -> {
                writePayloads(file, header, chunks, present, epochSecond);
                file.writeFully(header.image(), 0);
            });
            publish(prepared, verdicts);
        } else {
            if (!(volume.stat(region.path()) instanceof Disk.Entry entry))
                throw new NoSuchFileException(region.path().toString());
            if (entry.shared()) region.switchFile(volume.prepareCopy(region.path(), region.path()), Map.of());
            // The header that is logged next must never be restored into the file that a snapshot or a clone has too.
            // Also when nothing was renamed just now: a killed process may have left the copy's name unsynced.
            volume.syncDirectory(folder);
            try (DiskFile file = volume.open(region.path(), Disk.Mode.WRITE)) {
                writePayloads(file, header, chunks, present, epochSecond);
                file.sync();
                log.log(header.image());
                region.headerUnwritten = true;
                region.switchHeader(header, verdicts);
                file.writeFully(header.image(), 0);
                file.sync();
                region.headerUnwritten = false;
            }
        }
        for (var chunk : chunks.entrySet()) {
            String external = RegionPos.externalName(chunk.getKey());
            if (present.contains(external) && !isLarge(chunk.getValue())) volume.delete(folder.resolve(external));
        }
    }

    /** Makes the region hold just these chunks. An empty image is logged first, which annuls the earlier ones. */
    public void rebuild(SortedMap<ChunkPos, Source> chunks, long epochSecond, HeaderLog log) throws IOException {
        SortedMap<ChunkPos, Bytes> others = new TreeMap<>();
        Map<Integer, VoidChunk> voids = new HashMap<>();
        Map<ChunkPos, Verdict> verdicts = new HashMap<>();
        VoidTable old = region.voids();
        chunks.forEach((pos, source) -> {
            int slot = RegionPos.slot(pos);
            VoidChunk entry = old.get(slot);
            if (entry != null) voids.put(slot, entry);
            if (entry == null || !entry.equals(Verdict.asVoid(source.verdict()))) others.put(pos, source.bytes());
            verdicts.put(pos, source.verdict());
        });
        replaceFiles(others, voids, verdicts, epochSecond, log);
    }

    /** Moves the void chunks that have sectors into the table, and shrinks the file. A damaged region stays as it is. */
    public void trim(long epochSecond, HeaderLog log) throws IOException {
        if (region.headerDamage() != null || region.voids().damage() != null) return;
        SortedMap<ChunkPos, Bytes> others = new TreeMap<>();
        Map<Integer, VoidChunk> voids = new HashMap<>();
        boolean gains = false;
        for (ChunkPos pos : region.chunks()) {
            RegionFile.Stored stored = region.read(pos);
            // Without a sky no sky light is stored, which reads as open sky here.
            Decoded decoded = stored.decode(true);
            if (decoded instanceof Decoded.Damaged) return;
            if (decoded instanceof Decoded.Finished found
                    && VoidChunk.of(found.chunk(), found.light()) instanceof VoidChunk entry) {
                voids.put(RegionPos.slot(pos), entry);
                gains |= stored.entry() == null;
            } else {
                others.put(pos, () -> {
                    if (region.read(pos).payload() instanceof Payload payload) return payload;
                    throw new IOException("chunk " + pos + " of " + region.path() + " changed while it was read");
                });
            }
        }
        if (gains) replaceFiles(others, voids, Map.of(), epochSecond, log);
    }

    private void replaceFiles(
            SortedMap<ChunkPos, Bytes> chunks,
            Map<Integer, VoidChunk> voids,
            Map<ChunkPos, Verdict> verdicts,
            long epochSecond,
            HeaderLog log)
            throws IOException {
        if (region.headerUnwritten)
            throw new IOException("a checkpoint is failing to write " + region.path() + "; see the server's log");
        Set<String> present = new HashSet<>(volume.list(folder));
        if (!voids.isEmpty() || present.contains(region.pos().voidFileName())) writeVoids(voids, Map.of());
        RegionHeader header = new RegionHeader(new byte[0]);
        Path prepared = volume.prepare(region.path(), file -> {
            BitSet used = header.usedSectors();
            for (var chunk : chunks.entrySet())
                writePayload(
                        file, header, used, chunk.getKey(), chunk.getValue().read(), present, epochSecond);
            file.writeFully(header.image(), 0);
        });
        log.log(new byte[0]);
        publish(prepared, verdicts);
    }

    private void publish(Path prepared, Map<ChunkPos, Verdict> verdicts) throws IOException {
        region.switchFile(prepared, verdicts);
        volume.syncDirectory(folder);
    }

    /** Puts a logged header back after a crash. */
    public static void restoreHeader(Volume volume, Path path, byte[] image) throws IOException {
        if (!(volume.stat(path) instanceof Disk.Entry entry)) return;
        boolean same;
        try (DiskFile file = volume.open(path, Disk.Mode.READ)) {
            same = Arrays.equals(file.readUpTo(0, image.length), image);
        }
        if (entry.shared()) {
            if (same) return;
            volume.rename(volume.prepareCopy(path, path), path);
        }
        try (DiskFile file = volume.open(path, Disk.Mode.WRITE)) {
            file.writeFully(image, 0);
            file.sync();
        } catch (IOException e) {
            // A world that cannot be written must not keep the others from starting.
            if (!same || volume.isStopped()) throw e;
        }
    }

    private void writePayloads(
            DiskFile file,
            RegionHeader header,
            SortedMap<ChunkPos, Payload> chunks,
            Set<String> present,
            long epochSecond)
            throws IOException {
        BitSet used = header.usedSectors();
        for (var chunk : chunks.entrySet())
            writePayload(file, header, used, chunk.getKey(), chunk.getValue(), present, epochSecond);
    }

    private void writePayload(
            DiskFile file,
            RegionHeader header,
            BitSet used,
            ChunkPos pos,
            Payload payload,
            Set<String> present,
            long epochSecond)
            throws IOException {
        byte[] sectors = isLarge(payload)
                ? writeExternal(pos, payload, present)
                : wrap(payload.compression().id(), payload.bytes());
        int count = sectors.length / RegionHeader.SECTOR;
        int first = allocate(used, count);
        file.writeFully(sectors, (long) first * RegionHeader.SECTOR);
        header.set(RegionPos.slot(pos), first, count, epochSecond);
    }

    /** Stores a payload in its own file, and returns the sector that points there. */
    private byte[] writeExternal(ChunkPos pos, Payload payload, Set<String> present) throws IOException {
        String name = RegionPos.externalName(pos);
        // The file is replaced before the header is, so it must suit the compression byte that the old sector has.
        if (present.contains(name)
                && region.read(pos).payload() instanceof Payload old
                && old.compression() != payload.compression()) {
            payload = Payload.compress(old.compression(), payload.inflate());
        }
        volume.replace(folder.resolve(name), payload.bytes());
        return wrap(payload.compression().id() | RegionFile.EXTERNAL, new byte[0]);
    }

    private static boolean isLarge(Payload payload) {
        return payload.bytes().length > MAX_INLINE_BYTES;
    }

    private static byte[] wrap(int compression, byte[] payload) {
        return ByteBuffer.allocate(Math.ceilDiv(payload.length + 5, RegionHeader.SECTOR) * RegionHeader.SECTOR)
                .putInt(payload.length + 1)
                .put((byte) compression)
                .put(payload)
                .array();
    }

    private static int allocate(BitSet used, int count) {
        int first = used.nextClearBit(0);
        for (int next; (next = used.nextSetBit(first)) >= 0 && next < first + count; ) first = used.nextClearBit(next);
        used.set(first, first + count);
        return first;
    }
}
