package dev.chunkyard.load;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.cache.ChunkState;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Payload;
import dev.chunkyard.format.VoidChunk;
import dev.chunkyard.lighting.Lighting;
import dev.chunkyard.region.RegionFile;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.region.Regions;
import dev.chunkyard.region.Verdict;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.writeback.Backpressure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The read path. A chunk that is clean and lit goes out as the bytes that its region holds. It is inflated only the
 * first time, to learn that it is so, and so are its neighbours, since an unlit one may owe it light.
 */
public final class Loads {
    /** An answer stops growing here. */
    private static final int ANSWER_BYTES = 4 << 20;

    private static final int SLICE_CHUNKS = 8;
    private static final Logger LOG = LoggerFactory.getLogger(Loads.class);

    private final KnownBytes knownBytes = new KnownBytes();
    private final Volume volume;
    private final Regions regions;
    private final ChunkCache cache;
    private final Lighting lighting;
    private final Workers workers;
    private final Backpressure backpressure;

    public Loads(
            Volume volume,
            Regions regions,
            ChunkCache cache,
            Lighting lighting,
            Workers workers,
            Backpressure backpressure) {
        this.volume = volume;
        this.regions = regions;
        this.cache = cache;
        this.lighting = lighting;
        this.workers = workers;
        this.backpressure = backpressure;
    }

    /** Loads chunks in order: at least one, and no more once the answer is large. */
    public List<Loaded> load(Workers.Account account, Dimension dimension, List<ChunkPos> chunks) throws IOException {
        return load(account, dimension, chunks, false);
    }

    /** With {@code compactVoid} the caller wants only the short form of a void chunk, which spares reading it. */
    public List<Loaded> load(Workers.Account account, Dimension dimension, List<ChunkPos> chunks, boolean compactVoid)
            throws IOException {
        awaitLight(account, dimension, chunks);
        encodeChanged(account, dimension, chunks);
        List<Loaded> answers = new ArrayList<>(chunks.size());
        long bytes = 0;
        for (ChunkPos pos : chunks) {
            Loaded loaded;
            try {
                while ((loaded = read(dimension, pos, compactVoid)) == null)
                    awaitLight(account, dimension, List.of(pos));
            } catch (IOException e) {
                loaded = new Loaded.Unavailable(e.toString());
            }
            answers.add(loaded);
            if (loaded instanceof Loaded.Found found && (bytes += found.bytes()) > ANSWER_BYTES) break;
        }
        dimension.world().checkPresent();
        return answers;
    }

    /** The visible chunk as a value, with whatever light it has so far, and without keeping it in memory. */
    public Decoded peek(Dimension dimension, ChunkPos pos) throws IOException {
        if (cache.peek(dimension, pos) instanceof CachedChunk chunk) {
            if (chunk.unusable() instanceof Decoded.Unusable cause) return cause;
            return chunk.visible() instanceof ChunkState state
                    ? new Decoded.Finished(state.data(), state.light(), dimension.hasSky())
                    : new Decoded.Absent();
        }

        try (RegionFile region = regions.borrow(dimension.regions(), RegionPos.of(pos))) {
            RegionFile.Stored stored = region.read(pos);
            dimension.world().checkPresent();
            return stored.decode(dimension.hasSky());
        }
    }

    /** The regions that may hold chunks of an area, written or not. */
    public SortedSet<RegionPos> regions(Dimension dimension, Box area) throws IOException {
        // In this order, so that a checkpoint in between hides nothing.
        SortedSet<RegionPos> found =
                unwritten(dimension).map(RegionPos::of).collect(Collectors.toCollection(TreeSet::new));
        found.addAll(dimension.regions().list(volume));
        found.removeIf(region -> !region.touches(area));
        return found;
    }

    /** The places in a region and an area that hold a chunk, finished or not. */
    public List<ChunkPos> slots(Dimension dimension, RegionPos region, Box area) throws IOException {
        SortedSet<ChunkPos> found = unwritten(dimension)
                .filter(pos -> RegionPos.of(pos).equals(region))
                .collect(Collectors.toCollection(TreeSet::new));
        try (RegionFile file = regions.borrow(dimension.regions(), region)) {
            found.addAll(file.chunks());
        }
        return found.stream().filter(area::touches).toList();
    }

    /** What a chunk is once its light is current. */
    public Verdict settledVerdict(Workers.Account account, Dimension dimension, ChunkPos pos) throws IOException {
        awaitLight(account, dimension, List.of(pos));
        return cache.peek(dimension, pos) instanceof CachedChunk chunk && chunk.visible() instanceof ChunkState state
                ? state.verdict()
                : inspect(dimension, pos);
    }

    private Stream<ChunkPos> unwritten(Dimension dimension) {
        return cache.dirtyChunks().stream()
                .filter(chunk -> chunk.dimension().equals(dimension))
                .map(CachedChunk::pos);
    }

    /** Lights those of the chunks and their neighbours that are unlit, and waits until their light is current. */
    public void awaitLight(Workers.Account account, Dimension dimension, List<ChunkPos> chunks) throws IOException {
        long failures;
        do {
            // A run that fails before it is awaited leaves a neighbour unlit, and nothing to wait for.
            failures = lighting.failures();
            lightRing(account, dimension, chunks);
        } while (failures != lighting.failures());
    }

    private void lightRing(Workers.Account account, Dimension dimension, List<ChunkPos> chunks) throws IOException {
        Set<ChunkPos> ring = LinkedHashSet.newLinkedHashSet(2 * chunks.size() + 8);
        ChunkPos last = null;
        for (ChunkPos pos : chunks) {
            // In a row, each chunk adds only one column.
            boolean follows = last != null && pos.z() == last.z() && pos.x() == last.x() + 1;
            for (int dx = follows ? 1 : -1; dx <= 1; dx++) {
                for (int dz = -1; dz <= 1; dz++) ring.add(pos.offset(dx, dz));
            }
            last = pos;
        }
        List<ChunkPos> unknown = new ArrayList<>();
        List<ChunkPos> unlit = new ArrayList<>();
        for (ChunkPos pos : ring) {
            Boolean isUnlit = isKnownUnlit(dimension, pos);
            if (isUnlit == null) unknown.add(pos);
            else if (isUnlit) unlit.add(pos);
        }
        List<Verdict> found = workers.map(account, unknown, SLICE_CHUNKS, pos -> inspect(dimension, pos));
        for (int i = 0; i < found.size(); i++) {
            if (found.get(i) instanceof Verdict.Unlit) unlit.add(unknown.get(i));
        }
        if (!unlit.isEmpty()) {
            backpressure.awaitMemory(dimension.world());
            lighting.require(dimension, unlit);
        }
        lighting.await(account, dimension, ring);
    }

    private @Nullable Boolean isKnownUnlit(Dimension dimension, ChunkPos pos) throws IOException {
        if (cache.peek(dimension, pos) instanceof CachedChunk chunk)
            return chunk.visible() instanceof ChunkState state && state.light() == null;
        try (RegionFile region = regions.borrow(dimension.regions(), RegionPos.of(pos))) {
            Verdict verdict = region.verdict(pos);
            return verdict == null ? null : (Boolean) (verdict instanceof Verdict.Unlit);
        }
    }

    private Verdict inspect(Dimension dimension, ChunkPos pos) throws IOException {
        try (RegionFile region = regions.borrow(dimension.regions(), RegionPos.of(pos))) {
            return region.verdict(pos) instanceof Verdict known
                    ? known
                    : judge(dimension, pos, region, region.read(pos));
        }
    }

    private Verdict judge(Dimension dimension, ChunkPos pos, RegionFile region, RegionFile.Stored stored) {
        Verdict verdict = stored.verdict();
        if (verdict == null) verdict = knownBytes.judge(stored, dimension.hasSky());
        if (region.remember(pos, verdict) && verdict instanceof Verdict.Unusable(Decoded.Unusable cause)) {
            LOG.error("The {} {}", dimension.describe(pos), Names.printable(cause.explanation()));
        }
        return verdict;
    }

    /** Compresses changed chunks on the workers. For a single one the hand-over would cost more than it spares. */
    private void encodeChanged(Workers.Account account, Dimension dimension, List<ChunkPos> chunks) throws IOException {
        List<ChunkState> changed = new ArrayList<>();
        for (ChunkPos pos : chunks) {
            if (cache.peek(dimension, pos) instanceof CachedChunk chunk
                    && chunk.visible() instanceof ChunkState state
                    && !state.isEncoded()) changed.add(state);
        }
        if (changed.size() > 1) workers.map(account, changed, SLICE_CHUNKS, ChunkState::payload);
    }

    /** Null if the chunk turns out to be unlit. */
    private @Nullable Loaded read(Dimension dimension, ChunkPos pos, boolean compactVoid) throws IOException {
        if (cache.peek(dimension, pos) instanceof CachedChunk chunk) {
            if (chunk.unusable() instanceof Decoded.Unusable cause) return new Loaded.Unusable(cause);
            if (!(chunk.visible() instanceof ChunkState state)) return new Loaded.Absent();
            return state.light() == null ? null : answer(state.verdict(), state::payload);
        }

        try (RegionFile region = regions.borrow(dimension.regions(), RegionPos.of(pos))) {
            Verdict known = region.verdict(pos);
            if (known instanceof Verdict.Absent) return new Loaded.Absent();
            if (compactVoid && known instanceof Verdict.Lit lit && lit.asVoid() instanceof VoidChunk empty)
                return answer(lit, () -> empty.payload(pos));
            RegionFile.Stored stored = region.read(pos);
            return answer(judge(dimension, pos, region, stored), () -> requireNonNull(stored.payload()));
        }
    }

    private static @Nullable Loaded answer(Verdict verdict, Supplier<Payload> payload) {
        return switch (verdict) {
            case Verdict.Lit(long version, long lightHash, VoidChunk asVoid) ->
                new Loaded.Found(payload, version, lightHash, asVoid);
            case Verdict.Absent _ -> new Loaded.Absent();
            case Verdict.Unusable(Decoded.Unusable cause) -> new Loaded.Unusable(cause);
            case Verdict.Unlit _ -> null;
        };
    }
}
