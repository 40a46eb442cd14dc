package dev.chunkyard.transfer;

import com.google.common.collect.Lists;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Payload;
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
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the regions of one dimension in a staged folder. A crash discards that, so no header needs a log. A file that a
 * world or snapshot shares is copied first.
 */
final class StagedRegions implements AutoCloseable {
    private static final int STEP_CHUNKS = 64;
    private static final Logger LOG = LoggerFactory.getLogger(StagedRegions.class);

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

    /** {@code chunks} come a region at a time. One that is missing or cannot be changed stays as it is. */
    void rewrite(Iterable<List<ChunkPos>> chunks, BiFunction<Payload, ChunkPos, Payload> change) throws IOException {
        for (List<ChunkPos> region : chunks) {
            try (RegionFile file = regions.borrow(folder, RegionPos.of(region.getFirst()))) {
                for (List<ChunkPos> step : Lists.partition(region, STEP_CHUNKS)) {
                    rewriteStep(file, step, change);
                    pacer.pace();
                }
            }
        }
    }

    private void rewriteStep(RegionFile file, List<ChunkPos> chunks, BiFunction<Payload, ChunkPos, Payload> change)
            throws IOException {
        SortedMap<ChunkPos, RegionWriter.Write> writes = new TreeMap<>();
        for (ChunkPos pos : chunks) {
            if (!(file.read(pos).payload() instanceof Payload stored)) continue;
            try {
                // Nothing is served from this open file, so no one reads the verdict.
                writes.put(pos, new RegionWriter.Write(change.apply(stored, pos), Verdict.UNLIT));
            } catch (FormatException e) {
                LOG.warn("Chunk {} of {} is transferred unchanged: {}", pos, file.path(), e.getMessage());
            }
        }
        if (writes.isEmpty()) return;
        area.backpressure().checkDisk();
        new RegionWriter(area.volume(), file).write(writes, Instant.now().getEpochSecond(), _ -> {});
    }

    @Override
    public void close() {
        regions.close();
    }
}
