package dev.chunkyard.client;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.MapMaker;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import org.jspecify.annotations.Nullable;

/** The chunks that one loader has of a dimension: it makes them, knows their baselines, and brings them up to date. */
final class Replica {
    private final LocalShard shard;
    private final Target target;
    private final Fetcher fetcher;
    private final Biomes biomes = new Biomes();
    /** Weak, because a save may well follow the unload, and must still find the baseline. */
    private final Map<Chunk, Tracked> tracked = new MapMaker().weakKeys().makeMap();

    Replica(LocalShard shard, Target target) {
        this.shard = shard;
        this.target = target;
        this.fetcher = new Fetcher(shard.link(), target);
    }

    LocalShard shard() {
        return shard;
    }

    Target target() {
        return target;
    }

    Fetched fetch(ChunkPos pos) {
        return fetcher.fetch(pos);
    }

    @Nullable
    Tracked find(Chunk chunk) {
        return tracked.get(chunk);
    }

    Tracked get(Chunk chunk) {
        return requireNonNull(find(chunk));
    }

    Set<Chunk> chunks() {
        return tracked.keySet();
    }

    /** The stored chunk, or a generated one if it is absent. Null if it is absent and the instance has no generator. */
    @Nullable
    Chunk create(Instance instance, Fetched fetched) {
        ChunkPos pos = fetched.pos();
        if (fetched.decode(target) instanceof Decoded.Finished stored) {
            Chunk chunk = instance.getChunkSupplier().createChunk(instance, pos.x(), pos.z());
            Fingerprint print = Chunks.fill(chunk, stored, biomes);
            tracked.put(
                    chunk,
                    new Tracked(
                            pos,
                            Tracked.Origin.STORED,
                            requireNonNull(fetched.payload()),
                            print,
                            fetched.version(),
                            fetched.rollbacks(),
                            biomes));
            return chunk;
        }
        if (instance.generator() == null || !(instance instanceof InstanceContainer container)) return null;
        // A loader hears nothing between returning null and the game's first edit, so it must generate by itself.
        Chunk chunk = MinestomInternals.generate(container, pos);
        if (chunk.shouldGenerate()) trackAsItIs(chunk, Tracked.Origin.GENERATED, fetched.rollbacks());
        else trackAsVoid(chunk, fetched.rollbacks());
        MinestomInternals.applyLateForks(chunk);
        return chunk;
    }

    /** Starts tracking a chunk that began empty because it was absent. */
    void trackAsVoid(Chunk chunk, int rollbacks) {
        tracked.computeIfAbsent(
                chunk,
                _ -> new Tracked(
                        Chunks.pos(chunk),
                        Tracked.Origin.VOID,
                        ChunkEncoder.encodeBare(Chunks.empty(chunk, biomes)),
                        Fingerprint.unsure(chunk),
                        0,
                        rollbacks,
                        biomes));
    }

    /** Starts tracking a chunk with its present content as the baseline. */
    void trackAsItIs(Chunk chunk, Tracked.Origin origin, int rollbacks) {
        Fingerprint print;
        ChunkData content;
        chunk.lockReadLock();
        try {
            print = Fingerprint.of(chunk);
            content = Chunks.capture(chunk, print, biomes);
        } finally {
            chunk.unlockReadLock();
        }
        tracked.putIfAbsent(
                chunk,
                new Tracked(Chunks.pos(chunk), origin, ChunkEncoder.encodeBare(content), print, 0, rollbacks, biomes));
    }

    void forget(Chunk chunk) {
        tracked.remove(chunk);
    }

    /**
     * Fetches a chunk and applies it, sparing unsaved edits. Returns what was fetched, or null if a save got in the way.
     *
     * @param withLight false for a chunk whose light comes through the feed, which this could overtake
     */
    @Nullable
    Fetched catchUp(Chunk chunk, boolean withLight, BiConsumer<Chunk, Shown> changes) {
        Tracked state = get(chunk);
        long revision = state.revision();
        Fetched fetched = fetch(state.pos());
        if (!(fetched.decode(target) instanceof Decoded.Finished stored)) {
            state.confirmAbsent();
            return fetched;
        }
        chunk.lockWriteLock();
        try {
            state.trustIfUnmoved(revision, fetched.version());
            if (!(state.adoptWhole(chunk, stored.chunk(), true) instanceof Shown shown) || state.isBehind())
                return null;
            if (withLight && stored.light() != null) {
                LightUpdate.whole(stored.light(), chunk).apply(chunk);
                state.noteRollbacks(fetched.rollbacks());
            }
            changes.accept(chunk, shown);
            return fetched;
        } finally {
            chunk.unlockWriteLock();
        }
    }
}
