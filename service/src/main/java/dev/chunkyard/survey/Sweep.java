package dev.chunkyard.survey;

import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.schedule.Workers;
import java.io.IOException;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Gatherers;

/** One job's walk over many chunks, a few at a time and at the pace of background work. Not thread-safe. */
public final class Sweep {
    /** Handles some chunks of one region. */
    public interface Step {
        /** False to end the walk. */
        boolean take(List<ChunkPos> chunks) throws IOException;
    }

    private static final int STEP_CHUNKS = 64;
    private static final int SLICE_CHUNKS = 8;

    private final Background background;
    private final Box area;
    private final String stage;
    private final ProgressListener progress;
    private final Pacer pacer;
    private long done;
    private long total;

    public Sweep(Background background, Box area, String stage, ProgressListener progress) {
        this(background, background.pacer(), area, stage, progress);
    }

    public Sweep(Background background, Pacer pacer, Box area, String stage, ProgressListener progress) {
        this.background = background;
        this.area = area;
        this.stage = stage;
        this.progress = progress;
        this.pacer = pacer;
    }

    /** Counts a later {@link #walk} of the same sources into the progress. */
    public void expect(ChunkSource... sources) throws IOException {
        for (RegionPos region : regions(sources))
            total += slots(region, sources).size();
    }

    /** Visits, in order, each place of the area where any of the sources has a chunk. */
    public void walk(Step step, ChunkSource... sources) throws IOException {
        for (RegionPos region : regions(sources)) {
            for (List<ChunkPos> chunks : slots(region, sources).stream()
                    .gather(Gatherers.windowFixed(STEP_CHUNKS))
                    .toList()) {
                if (!step.take(chunks)) return;
                done += chunks.size();
                pacer.pace();
                progress.at(stage, done, Math.max(done, total));
                pacer.resume();
            }
        }
    }

    /** Does something for each chunk on the workers. */
    public <R> List<R> map(List<ChunkPos> chunks, Workers.Step<ChunkPos, R> work) throws IOException {
        return background.map(chunks, SLICE_CHUNKS, work);
    }

    private SortedSet<RegionPos> regions(ChunkSource... sources) throws IOException {
        SortedSet<RegionPos> all = new TreeSet<>();
        for (ChunkSource source : sources) all.addAll(source.regions(area));
        return all;
    }

    private SortedSet<ChunkPos> slots(RegionPos region, ChunkSource... sources) throws IOException {
        SortedSet<ChunkPos> all = new TreeSet<>();
        for (ChunkSource source : sources) all.addAll(source.slots(region, area));
        return all;
    }
}
