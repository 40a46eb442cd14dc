package dev.chunkyard.writeback;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.MapMaker;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.cache.ChunkState;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.Command;
import dev.chunkyard.disk.DiskAction;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.lighting.Lighting;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.RegionWriter;
import dev.chunkyard.region.Regions;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * Writes a world exactly as it was between two commands, while saves go on. So its files, whenever nobody holds them, are
 * that world at one moment, with each batch whole or absent. That is what lets snapshots and clones share them.
 */
public final class Writeback {
    private static final int SLICE_CHUNKS = 8;

    private final AtomicLong turns = new AtomicLong();

    /** The latest capture that each world has begun to write. */
    private final Map<World, Long> writtenTurns = new MapMaker().weakKeys().makeMap();

    private final Counter chunksWritten;
    private final Volume volume;
    private final FileJournal journal;
    private final Catalogue catalogue;
    private final ChunkCache cache;
    private final Regions regions;
    private final Lighting lighting;
    private final Background background;
    private final Backpressure backpressure;
    private final InstantSource clock;

    public Writeback(
            Volume volume,
            FileJournal journal,
            Catalogue catalogue,
            ChunkCache cache,
            Regions regions,
            Lighting lighting,
            Background background,
            Backpressure backpressure,
            InstantSource clock,
            MeterRegistry registry) {
        this.volume = volume;
        this.journal = journal;
        this.catalogue = catalogue;
        this.cache = cache;
        this.regions = regions;
        this.lighting = lighting;
        this.background = background;
        this.backpressure = backpressure;
        this.clock = clock;
        chunksWritten = Counter.builder("chunkyard.checkpoint.chunks")
                .description("Chunks written to region files")
                .register(registry);
    }

    /** Only between two commands. */
    public DirtyWorld capture(World world) {
        return capture(world, world.isDirty() ? lighting.dirtyStates(world::equals) : new HashMap<>());
    }

    /** Every world that has something to write, by name. Only between two commands. */
    public List<DirtyWorld> captureAll() {
        Map<World, Map<CachedChunk, ChunkState>> worlds = new HashMap<>();
        lighting.dirtyStates(_ -> true)
                .forEach((chunk, state) -> worlds.computeIfAbsent(
                                chunk.dimension().world(), _ -> new HashMap<>())
                        .put(chunk, state));
        for (World world : catalogue.openWorlds()) {
            if (world.isDirty()) worlds.putIfAbsent(world, new HashMap<>());
        }
        return worlds.entrySet().stream()
                .map(world -> capture(world.getKey(), world.getValue()))
                .sorted(Comparator.comparing(dirty -> dirty.world().name()))
                .toList();
    }

    private DirtyWorld capture(World world, Map<CachedChunk, ChunkState> chunks) {
        return new DirtyWorld(
                world, turns.incrementAndGet(), chunks, world.tagFile().unstored(), world.unstoredNotes());
    }

    /** Commands that stand for what could not be written. A world without a stored id has had none, and lacks only light. */
    public List<Command> unwritten(DirtyWorld dirty) {
        return catalogue.isRegistered(dirty.world()) ? dirty.asCommands() : List.of();
    }

    /** Writes at full speed, and runs {@code then} while the files still stand still. */
    public void write(DirtyWorld dirty, DiskAction then) throws IOException {
        try (var _ = Locked.hold(dirty.world().files())) {
            write(dirty, () -> true);
            then.run();
        }
    }

    /** Writes, unless a later capture was, and rests while it is not urgent. What is written is taken out of {@code dirty}. */
    public void write(DirtyWorld dirty, BooleanSupplier urgent) throws IOException {
        World world = dirty.world();
        try (var _ = Locked.hold(world.files())) {
            world.checkPresent();
            try {
                if (writtenTurns.merge(world, dirty.turn(), Math::max) == dirty.turn())
                    writeAll(dirty, () -> urgent.getAsBoolean() || world.files().hasQueuedThreads());
                else backpressure.checkWritten(world);
            } catch (IOException | RuntimeException | Error e) {
                // Earlier captures are skipped from now on, and only this tells them that nothing was written.
                backpressure.noteFault(world, e instanceof IOException fault ? fault : new IOException(e));
                journal.keepUnwritten(world);
                throw e;
            }
            backpressure.noteFault(world, null);
        }
    }

    /** Frees the sectors of a region's void chunks. */
    public void trim(Dimension dimension, RegionPos pos) throws IOException {
        World world = dimension.world();
        try (var _ = Locked.hold(world.files());
                RegionFile region = regions.borrow(dimension.regions(), pos)) {
            new RegionWriter(volume, region)
                    .trim(
                            clock.instant().getEpochSecond(),
                            image -> journal.note(FileJournal.header(world.id(), dimension.key(), pos, image)));
        }
    }

    private void writeAll(DirtyWorld dirty, BooleanSupplier urgent) throws IOException {
        World world = dirty.world();
        Map<Dimension, SortedMap<RegionPos, List<CachedChunk>>> dimensions =
                new TreeMap<>(Comparator.comparing(Dimension::key));
        for (CachedChunk chunk : dirty.chunks().keySet()) {
            dimensions
                    .computeIfAbsent(chunk.dimension(), _ -> new TreeMap<>())
                    .computeIfAbsent(RegionPos.of(chunk.pos()), _ -> new ArrayList<>())
                    .add(chunk);
        }
        if (!dimensions.isEmpty()) {
            journal.checkWritable();
            catalogue.register(world);
        }
        // First, since they say how the chunks are to be read.
        if (dirty.notes() != null) world.storeNotes(dirty.notes());
        Pacer pacer = background.pacer(urgent);
        for (var dimension : dimensions.entrySet()) {
            List<ChunkPos> newlyLit = dimension.getValue().values().stream()
                    .flatMap(List::stream)
                    .filter(chunk -> chunk.stored() instanceof ChunkState stored && stored.light() == null)
                    .map(CachedChunk::pos)
                    .sorted()
                    .toList();
            if (!newlyLit.isEmpty())
                journal.note(FileJournal.lit(world.id(), dimension.getKey().key(), newlyLit));
            while (dimension.getValue().pollFirstEntry() instanceof Map.Entry<RegionPos, List<CachedChunk>> region) {
                Map<CachedChunk, ChunkState> states = states(dirty, region.getValue());
                encode(List.copyOf(states.entrySet()), urgent, pacer);
                // The workers would be idle while this region is written and synced.
                if (urgent.getAsBoolean()
                        && dimension.getValue().firstEntry() instanceof Map.Entry<RegionPos, List<CachedChunk>> next)
                    background.begin(
                            List.copyOf(states(dirty, next.getValue()).entrySet()), SLICE_CHUNKS, Writeback::encode);
                write(dimension.getKey(), region.getKey(), states);
                region.getValue().forEach(dirty.chunks()::remove);
                backpressure.noteProgress();
                pacer.pace();
            }
        }
        if (dirty.tags() != null) world.tagFile().store(dirty.tags());
    }

    private static Map<CachedChunk, ChunkState> states(DirtyWorld dirty, List<CachedChunk> chunks) {
        return Maps.toMap(chunks, chunk -> requireNonNull(dirty.chunks().get(chunk)));
    }

    /** The state keeps its encoding. A new void chunk needs none, since it gets no sector. */
    @CanIgnoreReturnValue
    private static RegionWriter.Write encode(Map.Entry<CachedChunk, ChunkState> chunk) {
        Verdict verdict = chunk.getValue().verdict();
        boolean newVoid = Verdict.asVoid(verdict) != null && chunk.getKey().stored() == null;
        return new RegionWriter.Write(newVoid ? null : chunk.getValue().payload(), verdict);
    }

    private void encode(List<Map.Entry<CachedChunk, ChunkState>> states, BooleanSupplier urgent, Pacer pacer)
            throws IOException {
        for (int from = 0; from < states.size(); ) {
            int to = urgent.getAsBoolean() ? states.size() : Math.min(states.size(), from + SLICE_CHUNKS);
            background.map(states.subList(from, to), SLICE_CHUNKS, Writeback::encode);
            pacer.pace();
            from = to;
        }
    }

    private void write(Dimension dimension, RegionPos pos, Map<CachedChunk, ChunkState> states) throws IOException {
        SortedMap<ChunkPos, RegionWriter.Write> writes = new TreeMap<>();
        for (var chunk : states.entrySet()) writes.put(chunk.getKey().pos(), encode(chunk));
        try (RegionFile region = regions.borrow(dimension.regions(), pos)) {
            new RegionWriter(volume, region)
                    .write(
                            writes,
                            clock.instant().getEpochSecond(),
                            image -> journal.noteHeader(
                                    FileJournal.header(dimension.world().id(), dimension.key(), pos, image)));
        }
        journal.written(dimension.world(), dimension.key(), pos);
        states.forEach(cache::markStored);
        chunksWritten.increment(states.size());
    }
}
