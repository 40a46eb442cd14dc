package dev.chunkyard.client.internal.live;

import com.google.common.collect.MapMaker;
import dev.chunkyard.client.internal.claim.Fences;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.minestom.MinestomInternals;
import dev.chunkyard.client.internal.replica.DirectSaver;
import dev.chunkyard.client.internal.replica.Replicas;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.sync.Stored;
import dev.chunkyard.format.ChunkPos;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;

/** Loads the chunks of one live instance. */
public final class LiveLoader implements ChunkLoader {
    private static final ScopedValue<LiveLoader> LOADING = ScopedValue.newInstance();

    private final Instance instance;
    private final Replicas replicas;
    private final DirectSaver saver;
    private final GeneratedChunks generated;
    private final LiveChunks chunks;
    private final Adoptions adoptions;
    private final RollbackEpoch epoch;
    private final WriteAccess access;
    private final IdleChunks idle;
    private final Supplier<Fences> claims;
    private final Consumer<Collection<LiveChunk>> save;
    private final Set<Chunk> halfGenerated =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    LiveLoader(
            Instance instance,
            Replicas replicas,
            DirectSaver saver,
            LiveChunks chunks,
            Adoptions adoptions,
            RollbackEpoch epoch,
            WriteAccess access,
            IdleChunks idle,
            Supplier<Fences> claims,
            Consumer<Collection<LiveChunk>> save) {
        this.instance = instance;
        this.replicas = replicas;
        this.saver = saver;
        generated = new GeneratedChunks(saver);
        this.chunks = chunks;
        this.adoptions = adoptions;
        this.epoch = epoch;
        this.access = access;
        this.idle = idle;
        this.claims = claims;
        this.save = save;
    }

    @Override
    public void loadInstance(Instance loading) {
        requireOwn(loading);
    }

    @Override
    public Chunk loadChunk(Instance loading, int chunkX, int chunkZ) {
        requireOwn(loading);
        ChunkPos pos = new ChunkPos(chunkX, chunkZ);
        return ScopedValue.where(LOADING, this)
                .call(() -> idle.whileLoading(pos, () -> {
                    if (!(chunks.takeBack(pos) instanceof LiveChunk unsaved)) return load(pos);
                    MinestomInternals.markLoaded(unsaved.chunk);
                    Chunks.placeHandlers(unsaved.chunk);
                    return unsaved.chunk;
                }));
    }

    @Override
    public void saveInstance(Instance saved) {
        saveChunks(List.of());
    }

    @Override
    public void saveChunk(Chunk chunk) {
        saveChunks(List.of(chunk));
    }

    @Override
    public void saveChunks(Collection<Chunk> some) {
        some.forEach(chunk -> requireOwn(chunk.getInstance()));
        save.accept(some.stream().map(chunks::of).filter(Objects::nonNull).toList());
    }

    @Override
    public boolean supportsParallelLoading() {
        return true;
    }

    @Override
    public boolean supportsParallelSaving() {
        return true;
    }

    /** Counts as a use of a chunk, which then stays loaded for a while if it is now. */
    public void keep(int chunkX, int chunkZ) {
        if (chunks.at(new ChunkPos(chunkX, chunkZ)) instanceof LiveChunk chunk) chunk.keep();
    }

    /** Runs Minestom's unloading of a chunk, which a new load of that place waits for. */
    public void unload(Chunk chunk, Runnable unload) {
        CompletableFuture<@Nullable Void> unloading = new CompletableFuture<>();
        if (chunk.isLoaded() && chunks.of(chunk) instanceof LiveChunk live) live.unloading = unloading;
        try {
            unload.run();
        } finally {
            unloading.complete(null);
        }
    }

    /** What the generator left must not be stored for good. */
    public void generatorFailed(Chunk chunk) {
        halfGenerated.add(chunk);
    }

    /** Whether this thread is inside a load, as a generator or the handler of a stored block is. */
    boolean isLoading() {
        return LOADING.isBound() && LOADING.get().equals(this);
    }

    private Chunk load(ChunkPos pos) {
        long claim = claims.get().token(pos);
        Fetched fetched = replicas.fetch(pos);
        Replicas.Loaded loaded = replicas.create(instance, fetched);
        if (loaded == null) {
            Chunk empty = instance.getChunkSupplier().createChunk(instance, pos.x(), pos.z());
            loaded = new Replicas.Loaded(empty, replicas.ofVoid(empty, fetched.rollbacks()));
        }
        LiveChunk live = new LiveChunk(loaded, adoptions::add);
        if (fetched.isAbsent()) Chunks.lightAsVoid(live.chunk, replicas.target().hasSky());
        if (halfGenerated.remove(live.chunk)) live.replica.storeOnlyIfEdited();
        // Players see the stored chunk, with its light: ours, or that of a shard that was quicker.
        boolean refresh = live.replica.stored().origin() == Stored.Origin.GENERATED && !access.isReadOnly();
        while (true) {
            if (refresh) {
                claim = claims.get().token(pos);
                generated.store(live.replica);
                saver.catchUp(live.replica);
                if (fetched.isAbsent()) MinestomInternals.applyLateForks(live.chunk);
            }
            live.lowerSignal();
            // A claim or a rollback that came during the fetch has not seen to this chunk.
            long before = claim;
            if (chunks.addIf(
                    live,
                    () -> access.isReadOnly()
                            || (claims.get().token(pos) == before && epoch.admits(live.replica.rollbacks())))) break;
            refresh = true;
        }
        adoptions.add(live.replica);
        access.update(live, Long.MAX_VALUE);
        live.markUsed();
        return live.chunk;
    }

    private void requireOwn(Instance loading) {
        if (!loading.equals(instance))
            throw new IllegalArgumentException(
                    "A live instance's loader serves no other instance; use RemoteWorld.loader()");
    }
}
