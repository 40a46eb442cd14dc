package dev.chunkyard.repair;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkDecoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.ChunkStamp;
import dev.chunkyard.format.Compression;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionHeader;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.region.Verdict;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds a region's chunks without its header. A sector that was freed keeps its old copy until it is used again. */
final class Salvage {
    private record Copy(ChunkStamp stamp, RegionWriter.Source source) {
        boolean isFinished() {
            return !(source.verdict() instanceof Verdict.Absent);
        }
    }

    private static final Comparator<Copy> BY_AGE =
            Comparator.comparing(Copy::isFinished).thenComparing(Copy::stamp, ChunkStamp.BY_AGE);

    private final RegionFile region;
    private final boolean hasSky;
    private final Map<ChunkPos, Copy> newest = new HashMap<>();

    private Salvage(RegionFile region, boolean hasSky) {
        this.region = region;
        this.hasSky = hasSky;
    }

    /** The newest intact copy of each chunk, to be read while {@code region} is open. */
    static Map<ChunkPos, RegionWriter.Source> of(Volume volume, RegionFile region, boolean hasSky) throws IOException {
        Salvage salvage = new Salvage(region, hasSky);
        if (volume.stat(region.path()) instanceof Disk.Entry file) salvage.searchSectors(file.size());
        salvage.searchOwnFiles(Set.copyOf(volume.list(Volume.parent(region.path()))));
        region.voids().bySlot().forEach((slot, entry) -> {
            Payload payload = entry.payload(region.pos().chunk(slot));
            var _ = salvage.consider(payload, () -> payload);
        });
        return salvage.newest.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().source()));
    }

    private void searchSectors(long fileBytes) throws IOException {
        for (long next = RegionHeader.BYTES; next < fileBytes; ) {
            long offset = next;
            Payload payload = region.payloadAt(offset);
            boolean intact = payload != null && consider(payload, () -> requireNonNull(region.payloadAt(offset)));
            // Rounded down, since some writers state a length that reaches into the next chunk's sector.
            next += (long) RegionHeader.SECTOR
                    * (payload != null && intact ? Math.max(1, payload.bytes().length / RegionHeader.SECTOR) : 1);
        }
    }

    /** Only the lost sector said how an oversized chunk is compressed. */
    private void searchOwnFiles(Set<String> names) throws IOException {
        for (int slot = 0; slot < RegionPos.SLOTS; slot++) {
            ChunkPos pos = region.pos().chunk(slot);
            if (!names.contains(RegionPos.externalName(pos)) || !(region.readExternal(pos) instanceof byte[] bytes))
                continue;
            for (Compression compression : Compression.values()) {
                if (consider(
                        new Payload(compression, bytes),
                        () -> new Payload(compression, requireNonNull(region.readExternal(pos))))) break;
            }
        }
    }

    /** Whether the bytes are a chunk of this region. Of copies that are equally recent, the last found counts. */
    private boolean consider(Payload payload, RegionWriter.Bytes again) {
        ChunkStamp stamp = ChunkStamp.of(payload);
        if (stamp == null || !RegionPos.of(stamp.pos()).equals(region.pos())) return false;
        Decoded decoded = ChunkDecoder.decode(payload, stamp.pos(), hasSky);
        if (decoded instanceof Decoded.Damaged) return false;
        newest.merge(
                stamp.pos(),
                new Copy(stamp, new RegionWriter.Source(again, Verdict.of(decoded))),
                (old, found) -> BY_AGE.compare(found, old) >= 0 ? found : old);
        return true;
    }
}
