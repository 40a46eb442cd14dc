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

/** Changes chunks in the region files of a staged folder. A file that a world or snapshot shares is copied first. */
final class ChunkRewrite {
    private static final int STEP_CHUNKS = 64;
    private static final Logger LOG = LoggerFactory.getLogger(ChunkRewrite.class);

    private ChunkRewrite() {}

    /** {@code chunks} come a region at a time. One that is missing or cannot be changed stays as it is. */
    static void run(
            StagingArea area,
            Path staged,
            Path folder,
            Iterable<List<ChunkPos>> chunks,
            BiFunction<Payload, ChunkPos, Payload> change)
            throws IOException {
        RegionFolder files = new RegionFolder(staged, folder, "", "");
        Pacer pacer = area.background().pacer();
        Regions regions = new Regions(area.volume(), 1, new CompositeMeterRegistry());
        try {
            for (List<ChunkPos> region : chunks) {
                try (RegionFile file = regions.borrow(files, RegionPos.of(region.getFirst()))) {
                    for (List<ChunkPos> step : Lists.partition(region, STEP_CHUNKS)) {
                        rewrite(area, file, step, change);
                        pacer.pace();
                    }
                }
            }
        } finally {
            regions.close();
        }
    }

    private static void rewrite(
            StagingArea area, RegionFile file, List<ChunkPos> chunks, BiFunction<Payload, ChunkPos, Payload> change)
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
        // A crash discards what is staged, so the header needs no log.
        new RegionWriter(area.volume(), file).write(writes, Instant.now().getEpochSecond(), _ -> {});
    }
}
