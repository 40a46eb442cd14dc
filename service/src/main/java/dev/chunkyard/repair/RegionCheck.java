package dev.chunkyard.repair;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.ChunkStamp;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionHeader;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.schedule.Background;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a region's file holds, by its header.
 *
 * @param sound the chunks that can be read
 */
record RegionCheck(SortedMap<ChunkPos, Verdict> sound, List<Damage> damage) {
    private record Slot(
            ChunkPos pos,
            @Nullable Verdict verdict,
            @Nullable Damage damage) {}

    private static final int SLICE_CHUNKS = 8;

    static RegionCheck of(RegionFile region, boolean hasSky, Background background) throws IOException {
        RegionCheck check = new RegionCheck(new TreeMap<>(), new ArrayList<>());
        if (region.headerDamage() instanceof String reason) {
            check.damage.add(new Damage(null, Damage.Kind.HEADER, reason, null));
            return check;
        }
        List<ChunkPos> chunks = region.chunks();
        if (region.voids().damage() instanceof String reason) {
            check.damage.add(new Damage(null, Damage.Kind.HEADER, reason, null));
            RegionHeader header = region.header();
            chunks = chunks.stream()
                    .filter(pos -> header.has(RegionPos.slot(pos)))
                    .toList();
        }
        for (Slot slot : background.map(chunks, SLICE_CHUNKS, pos -> read(region, pos, hasSky))) {
            if (slot.verdict() != null) check.sound.put(slot.pos(), slot.verdict());
            if (slot.damage() != null) check.damage.add(slot.damage());
        }
        check.findOverlaps(region.header());
        return check;
    }

    private static Slot read(RegionFile region, ChunkPos pos, boolean hasSky) throws IOException {
        RegionFile.Stored stored = region.read(pos);
        Payload payload = stored.bytes();
        Verdict verdict = Verdict.of(stored.decode(hasSky));
        if (!(verdict instanceof Verdict.Unusable(Decoded.Damaged(String reason)))) return new Slot(pos, verdict, null);
        Damage.Kind kind = payload == null
                ? Damage.Kind.POINTER
                : ChunkStamp.of(payload) instanceof ChunkStamp stamp
                                && !stamp.pos().equals(pos)
                        ? Damage.Kind.MISPLACED
                        : Damage.Kind.UNDECODABLE;
        return new Slot(pos, null, new Damage(pos, kind, reason, null));
    }

    /** Another program that frees the sectors of one such chunk would write over the other. */
    private void findOverlaps(RegionHeader header) {
        ChunkPos furthest = null;
        int end = 0;
        for (ChunkPos pos : sound.keySet().stream()
                .filter(each -> header.has(RegionPos.slot(each)))
                .sorted(Comparator.comparingInt(each -> header.firstSector(RegionPos.slot(each))))
                .toList()) {
            int first = header.firstSector(RegionPos.slot(pos));
            if (first < end)
                damage.add(new Damage(pos, Damage.Kind.OVERLAP, "it shares sectors with chunk " + furthest, null));
            if (first + header.sectorCount(RegionPos.slot(pos)) > end) {
                end = first + header.sectorCount(RegionPos.slot(pos));
                furthest = pos;
            }
        }
    }
}
