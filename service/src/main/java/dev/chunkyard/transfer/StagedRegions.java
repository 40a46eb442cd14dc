package dev.chunkyard.transfer;

import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionFolder;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.region.Regions;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.schedule.Pacer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.SortedMap;
import java.util.TreeMap;

/** Writes the regions of one dimension in a staged folder. A crash discards that, so no header needs a log. */
final class StagedRegions implements AutoCloseable {
    private final StagingArea area;
    private final RegionFolder folder;
    private final Regions regions;
    private final Pacer pacer;

    StagedRegions(StagingArea area, Path staged, Path folder) {
        this.area = area;
        this.folder = new RegionFolder(staged, folder, "", "");
        regions = new Regions(area.volume(), 1, new CompositeMeterRegistry());
        pacer = area.background().pacer();
    }

    void write(RegionPos region, SortedMap<ChunkPos, RegionWriter.Write> chunks) throws IOException {
        area.backpressure().checkDisk();
        try (RegionFile file = regions.borrow(folder, region)) {
            new RegionWriter(area.volume(), file).write(chunks, Instant.now().getEpochSecond(), _ -> {});
        }
        pacer.pace();
    }

    /** Moves a region's void chunks out of its Anvil file. */
    void trim(RegionPos region) throws IOException {
        area.backpressure().checkDisk();
        try (RegionFile file = regions.borrow(folder, region)) {
            new RegionWriter(area.volume(), file).trim(Instant.now().getEpochSecond(), _ -> {});
        }
        pacer.pace();
    }

    /** Moves a region's void chunks into its Anvil file, where the game finds them. Damage stays as it is. */
    void expand(RegionPos region) throws IOException {
        SortedMap<ChunkPos, RegionWriter.Write> chunks = new TreeMap<>();
        try (RegionFile file = regions.borrow(folder, region)) {
            if (file.headerDamage() != null || file.voids().damage() != null) return;
            for (int slot : file.voids().bySlot().keySet()) {
                ChunkPos pos = region.chunk(slot);
                if (!file.header().has(slot))
                    chunks.put(pos, new RegionWriter.Write(file.read(pos).payload(), Verdict.UNLIT));
            }
        }
        write(region, chunks);
        area.volume().delete(folder.path().resolve(region.voidFileName()));
    }

    @Override
    public void close() {
        regions.close();
    }
}
