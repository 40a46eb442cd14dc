package dev.chunkyard.world;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.journal.Journal;
import dev.chunkyard.metrics.Histograms;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.schedule.Workers;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Moves what the journal holds into plain Anvil, and then drops it from the journal.
 *
 * <p>A checkpoint cuts the journal and writes every dirty chunk exactly as it was at the cut, while saves go on. So the
 * files of a world, between two checkpoints, are that world at one moment, with each batch whole or absent. Nothing
 * else writes to them, which is what lets snapshots and clones share them.
 */
public final class Checkpoints {
    /** Work on files. */
    public interface Action {
        void run() throws IOException;
    }

    private static final int SLICE_CHUNKS = 8;

    /** What one world had to write at the cut. */
    private static final class Unwritten {
        final Map<Dimension, SortedMap<RegionPos, Map<CachedChunk, ChunkState>>> regions =
                new TreeMap<>(Comparator.comparing(Dimension::key));

        @Nullable
        Map<String, Nbt> tags;
    }

    private final Volume volume;
    private final Journal journal;
    private final Catalogue catalogue;
    private final ChunkCache cache;
    private final Regions regions;
    private final Lighting lighting;
    private final Claims claims;
    private final Answers answers;
    private final Workers workers;
    private final Background background;
    private final Room room;
    private final InstantSource clock;
    private final Timer runs;
    private final Counter chunksWritten;
    private final ReentrantLock running = new ReentrantLock(true);

    /** The journal's count of records if all since the last cut are a checkpoint's own claims and answers. */
    private volatile long settledRecords = -1;

    Checkpoints(
            Volume volume,
            Journal journal,
            Catalogue catalogue,
            ChunkCache cache,
            Regions regions,
            Lighting lighting,
            Claims claims,
            Answers answers,
            Workers workers,
            Background background,
            Room room,
            InstantSource clock,
            MeterRegistry registry) {
        this.volume = volume;
        this.journal = journal;
        this.catalogue = catalogue;
        this.cache = cache;
        this.regions = regions;
        this.lighting = lighting;
        this.claims = claims;
        this.answers = answers;
        this.workers = workers;
        this.background = background;
        this.room = room;
        this.clock = clock;
        runs = Histograms.timer(registry, "chunkyard.checkpoint", "One checkpoint, with its rests");
        chunksWritten = Counter.builder("chunkyard.checkpoint.chunks")
                .description("Chunks written to region files")
                .register(registry);
    }

    /** A checkpoint at full speed, for someone who waits. */
    public void run() throws IOException {
        exclusively(() -> checkpoint(() -> true));
    }

    /** Leaves the journal without any record of a world, not even a header, provided that nobody is saving. */
    public void drain() throws IOException {
        exclusively(() -> {
            run();
            if (hasWork()) run();
        });
    }

    /** Runs {@code action} while no checkpoint does. It may start one itself. */
    public void exclusively(Action action) throws IOException {
        running.lock();
        try {
            action.run();
        } finally {
            running.unlock();
        }
    }

    /** Runs {@code action} while the world's files stand still and hold every save that was answered before this call. */
    public void atRest(World world, Action action) throws IOException {
        if (!whileFilesStandStill(world, () -> !world.isDirty(), action)) {
            exclusively(() -> {
                run();
                whileFilesStandStill(world, () -> true, action);
            });
        }
    }

    /** Runs a step of a job that must not give up: if it is refused as overloaded, again after a checkpoint. */
    public void withRoom(Action step) throws IOException {
        while (true) {
            try {
                step.run();
                return;
            } catch (Refusal e) {
                if (e.kind() != Refusal.Kind.OVERLOADED) throw e;
                run();
            }
        }
    }

    /** A checkpoint that keeps to the duty cycle, until someone waits for it or room runs short. */
    void runPaced() throws IOException {
        exclusively(() -> checkpoint(() -> running.hasQueuedThreads() || room.isTight()));
    }

    boolean hasWork() {
        return journal.syncedRecords() != settledRecords || cache.dirtyBytes() > 0;
    }

    @CanIgnoreReturnValue
    private static boolean whileFilesStandStill(World world, BooleanSupplier condition, Action action)
            throws IOException {
        world.files.lock();
        try {
            world.checkPresent();
            if (!condition.getAsBoolean()) return false;
            action.run();
            return true;
        } finally {
            world.files.unlock();
        }
    }

    private void checkpoint(BooleanSupplier urgent) throws IOException {
        journal.checkWritable();
        long start = System.nanoTime();
        lighting.settle();
        Map<World, Unwritten> worlds = new TreeMap<>(Comparator.comparing(World::name));
        AtomicLong recordsAtCut = new AtomicLong();
        journal.cut(() -> {
            capture(worlds);
            recordsAtCut.set(journal.syncedRecords());
        });
        Pacer pacer = background.pacer(urgent);
        IOException failure = null;
        for (var world : worlds.entrySet()) {
            try {
                whileFilesStandStill(
                        world.getKey(), () -> true, () -> write(world.getKey(), world.getValue(), urgent, pacer));
            } catch (IOException e) {
                // One world's fault must not keep the others in memory.
                if (failure == null) failure = new IOException("could not write " + world.getKey() + ": " + e, e);
            }
        }
        if (failure != null) throw failure;
        List<JournalRecord> kept = answers.records();
        Futures.await(journal.appendAll(kept.stream().map(RecordCodec::encode).toList()));
        Futures.await(claims.recordAll());
        journal.dropOldSegments();
        settledRecords = recordsAtCut.get() + kept.size() + 1;
        Histograms.lap(runs, start);
    }

    /** Between two records of the journal. */
    private void capture(Map<World, Unwritten> worlds) {
        lighting.dirtyStates()
                .forEach((chunk, state) -> worlds.computeIfAbsent(
                                chunk.dimension().world(), _ -> new Unwritten())
                        .regions
                        .computeIfAbsent(chunk.dimension(), _ -> new TreeMap<>())
                        .computeIfAbsent(RegionPos.of(chunk.pos()), _ -> new HashMap<>())
                        .put(chunk, state));
        for (World world : catalogue.openWorlds()) {
            if (world.tags.unstored() instanceof Map<String, Nbt> tags)
                worlds.computeIfAbsent(world, _ -> new Unwritten()).tags = tags;
        }
    }

    private void write(World world, Unwritten unwritten, BooleanSupplier urgent, Pacer pacer) throws IOException {
        for (var dimension : unwritten.regions.entrySet()) {
            List<ChunkPos> newlyLit = dimension.getValue().values().stream()
                    .flatMap(chunks -> chunks.keySet().stream())
                    .filter(chunk -> chunk.stored instanceof ChunkState stored && stored.light() == null)
                    .map(CachedChunk::pos)
                    .sorted()
                    .toList();
            if (!newlyLit.isEmpty())
                log(new JournalRecord.Lit(world.ref(), dimension.getKey().key(), newlyLit));
            while (dimension.getValue().pollFirstEntry()
                    instanceof Map.Entry<RegionPos, Map<CachedChunk, ChunkState>> region) {
                encode(List.copyOf(region.getValue().values()), urgent, pacer);
                write(dimension.getKey(), region.getKey(), region.getValue());
                pacer.pace();
            }
        }
        if (unwritten.tags != null) world.tags.store(unwritten.tags);
    }

    private void encode(List<ChunkState> states, BooleanSupplier urgent, Pacer pacer) throws IOException {
        for (int from = 0; from < states.size(); ) {
            int to = urgent.getAsBoolean() ? states.size() : Math.min(states.size(), from + SLICE_CHUNKS);
            workers.map(background.account(), states.subList(from, to), SLICE_CHUNKS, ChunkState::payload);
            pacer.pace();
            from = to;
        }
    }

    private void write(Dimension dimension, RegionPos pos, Map<CachedChunk, ChunkState> states) throws IOException {
        SortedMap<ChunkPos, RegionWriter.Write> writes = new TreeMap<>();
        states.forEach(
                (chunk, state) -> writes.put(chunk.pos(), new RegionWriter.Write(state.payload(), state.verdict())));
        try (RegionFile region = regions.borrow(dimension.regions(), pos)) {
            new RegionWriter(volume, region)
                    .write(
                            writes,
                            clock.instant().getEpochSecond(),
                            image -> log(
                                    new JournalRecord.Header(dimension.world().ref(), dimension.key(), pos, image)));
        }
        states.forEach(cache::markStored);
        chunksWritten.increment(states.size());
    }

    private void log(JournalRecord record) throws IOException {
        Futures.await(journal.append(RecordCodec.encode(record)));
    }
}
