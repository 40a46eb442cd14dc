package dev.chunkyard.client;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.MapMaker;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.ClaimInfo;
import dev.chunkyard.v1.WatchedWorld;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import net.minestom.server.event.instance.InstanceBlockUpdateEvent;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The loader of one {@link LiveInstance}, and what that instance does on each tick. */
final class LiveLoader implements ChunkLoader {
    /** Every chunk is checked for edits that raise no event once in this many ticks. */
    private static final int SWEEP_TICKS = 30;

    private static final ScopedValue<Instance> LOADING = ScopedValue.newInstance();
    private static final Logger LOG = LoggerFactory.getLogger(LiveLoader.class);

    private final LocalShard shard;
    private final Replica replica;
    private final boolean readOnly;
    private final Follower follower;
    private final LiveEvents events;
    private final Autosave autosave;
    private final Deque<LiveChunk> sweep = new ArrayDeque<>();
    private final Set<Chunk> halfGenerated =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());
    private final AtomicBoolean claimsChanged = new AtomicBoolean();
    private volatile List<ClaimInfo> othersClaims = List.of();
    private volatile @Nullable LiveInstance instance;
    private volatile boolean finished;
    private long ticks;

    LiveLoader(LocalShard shard, Target target, boolean readOnly) {
        this.shard = shard;
        this.readOnly = readOnly;
        replica = new Replica(shard, target);
        events = new LiveEvents(target, shard.link().metrics());
        follower = new Follower(shard.link(), target, this::hear);
        autosave = new Autosave(replica, follower, events, readOnly);
    }

    Target target() {
        return replica.target();
    }

    void start(LiveInstance started) {
        instance = started;
        events.start(started);
        started.eventNode().addListener(InstanceBlockUpdateEvent.class, event -> {
            if (follower.at(new ChunkPos(
                            event.getBlockPosition().chunkX(),
                            event.getBlockPosition().chunkZ()))
                    instanceof LiveChunk chunk) {
                chunk.markUsed();
                autosave.check(chunk.chunk);
            }
        });
        shard.add(this);
        follower.connect();
    }

    @Override
    public void loadInstance(Instance loading) {
        requireOwn(loading);
        autosave.loadTags(loading.tagHandler());
    }

    @Override
    public Chunk loadChunk(Instance loading, int chunkX, int chunkZ) {
        requireOwn(loading);
        return ScopedValue.where(LOADING, loading).call(() -> load(loading, new ChunkPos(chunkX, chunkZ)));
    }

    private Chunk load(Instance loading, ChunkPos pos) {
        // The chunk leaves the instance before the loader hears of it.
        if (follower.at(pos) instanceof LiveChunk predecessor) unloadChunk(predecessor.chunk);
        autosave.saveUnloadedAt(pos);
        Fetched fetched = replica.fetch(pos);
        Chunk chunk = replica.create(loading, fetched);
        if (chunk == null) {
            chunk = loading.getChunkSupplier().createChunk(loading, pos.x(), pos.z());
            replica.trackAsVoid(chunk, fetched.rollbacks());
        }
        Tracked tracked = replica.get(chunk);
        if (fetched.payload() == null) Chunks.lightAsVoid(chunk, target().hasSky());
        if (halfGenerated.remove(chunk)) tracked.storeOnlyIfEdited();
        if (tracked.origin() == Tracked.Origin.GENERATED && !readOnly) {
            // Players see the stored chunk, with its light: ours, or that of a shard that was quicker.
            autosave.save(List.of(chunk));
            fetched = requireNonNull(replica.catchUp(chunk, true, (_, _) -> {}));
            MinestomInternals.applyLateForks(chunk);
        }
        tracked.follow();
        LiveChunk live = new LiveChunk(chunk, tracked, fetched.lightHash());
        follower.add(live);
        freeze(live);
        return chunk;
    }

    @Override
    public void unloadChunk(Chunk chunk) {
        if (!(follower.at(Chunks.pos(chunk)) instanceof LiveChunk live) || !live.chunk.equals(chunk)) return;
        autosave.keepUntilSaved(chunk);
        follower.remove(live);
    }

    @Override
    public void saveInstance(Instance saved) {
        events.reporting(autosave::saveTags).run();
    }

    @Override
    public void saveChunk(Chunk chunk) {
        saveChunks(List.of(chunk));
    }

    @Override
    public void saveChunks(Collection<Chunk> chunks) {
        events.reporting(() -> autosave.save(List.copyOf(chunks))).run();
    }

    @Override
    public boolean supportsParallelLoading() {
        return true;
    }

    @Override
    public boolean supportsParallelSaving() {
        return true;
    }

    /** Whether this thread is inside a load, as a generator or the handler of a stored block is. */
    boolean isLoading() {
        return LOADING.isBound() && LOADING.get().equals(instance);
    }

    void generatorFailed(Chunk chunk) {
        halfGenerated.add(chunk);
    }

    void markUsed(int chunkX, int chunkZ) {
        if (follower.at(new ChunkPos(chunkX, chunkZ)) instanceof LiveChunk chunk) chunk.markUsed();
    }

    void saveEverything() {
        autosave.saveEverything();
    }

    CompletableFuture<Void> saveAndReport() {
        return CompletableFuture.runAsync(events.reporting(this::saveEverything), Thread::startVirtualThread);
    }

    /** Saves for the last time, and raises what came of it, since no tick may follow. */
    void saveBeforeStopping() {
        try {
            saveEverything();
        } finally {
            events.dispatch();
        }
    }

    void tick() {
        // Asked first: a save that is over by now has left its chunks free for the updates below.
        boolean maySave = !autosave.isRunning();
        for (LiveChunk chunk : List.copyOf(follower.withNews())) applyNews(chunk);
        if (claimsChanged.getAndSet(false)) follower.chunks().forEach(this::freeze);
        sweepSome();
        events.dispatch();
        if (maySave) autosave.start();
    }

    /** Brings what is loaded under a new claim up to date, and lets it be edited. */
    void catchUp(Claim claim) {
        List<LiveChunk> covered = follower.chunks().stream()
                .filter(chunk -> claim.covers(target(), chunk.tracked.pos()))
                .toList();
        if (!readOnly)
            Parallel.run(covered.stream()
                    .<Runnable>map(chunk -> () -> autosave.catchUp(chunk.chunk))
                    .toList());
        if (claim.isWholeWorld()) autosave.refreshTags();
        covered.forEach(this::freeze);
    }

    /** Has the chunks' read-only flags looked at again. */
    void claimsChanged() {
        claimsChanged.set(true);
    }

    void lost(Claim claim) {
        claimsChanged();
        events.lost(claim);
    }

    /** Saves what is left of an instance that was unregistered, and then lets go of it. */
    void finish() {
        finished = true;
        follower.stop();
        Thread.startVirtualThread(() -> {
            events.dispatch();
            autosave.saveUntilDone();
            shard.remove(this);
        });
    }

    boolean isFinished() {
        return finished;
    }

    void stop() {
        follower.stop();
        shard.remove(this);
    }

    private void requireOwn(Instance loading) {
        if (instance != null && !loading.equals(instance))
            throw new IllegalArgumentException(
                    "A live instance's loader serves no other instance; use RemoteWorld.loader()");
    }

    private void hear(WatchedWorld world) {
        othersClaims =
                world.getClaimsList().stream().filter(claim -> !claim.getOwn()).toList();
        claimsChanged();
        shard.claims().checkSoonIfMissing(target(), world.getClaimsList());
        autosave.hear(world);
    }

    private void applyNews(LiveChunk chunk) {
        follower.withNews().remove(chunk);
        try {
            if (!chunk.applyInbox(target(), !readOnly, events::changed))
                follower.withNews().add(chunk);
            else if (chunk.tracked.isBehind()) follower.askForWhole(chunk);
        } catch (RuntimeException e) {
            LOG.error("Could not apply an update to {}", target().describe(chunk.tracked.pos()), e);
        }
    }

    private void freeze(LiveChunk chunk) {
        ChunkPos pos = chunk.tracked.pos();
        chunk.freeze(() -> {
            if (readOnly) return true;
            // The feed may still list the holder that our own claim has replaced.
            if (shard.claims().covering(target(), pos) instanceof Claim own) return own.isLost();
            return othersClaims.stream()
                    .anyMatch(claim ->
                            !claim.hasArea() || HeldClaims.box(claim.getArea()).touches(pos));
        });
    }

    private void sweepSome() {
        if (ticks++ % SWEEP_TICKS == 0) {
            sweep.addAll(follower.chunks());
            autosave.checkTags();
        }
        int ticksLeft = SWEEP_TICKS - (int) ((ticks - 1) % SWEEP_TICKS);
        for (int left = Math.ceilDiv(sweep.size(), ticksLeft); left > 0; left--) {
            LiveChunk chunk = sweep.remove();
            if (chunk.chunk.isLoaded() && !unloadIfIdle(chunk)) autosave.check(chunk.chunk);
        }
    }

    /** A chunk with unsaved edits stays: if they cannot be saved, the game can still mend them. */
    private boolean unloadIfIdle(LiveChunk chunk) {
        long limit = shard.idleChunk().toNanos();
        // Finding a chunk's viewers is dear, so a chunk in use is not asked on every sweep.
        if (limit == 0 || chunk.unusedNanos() < limit / 4) return false;
        LiveInstance owner = requireNonNull(instance);
        if (owner.isOccupied(chunk.chunk)) chunk.markUsed();
        if (chunk.unusedNanos() < limit || (!readOnly && chunk.tracked.mayHaveChanged(chunk.chunk))) return false;
        synchronized (owner) {
            // A setBlock may have begun meanwhile.
            if (chunk.unusedNanos() < limit) return false;
            owner.unloadChunk(chunk.chunk);
            return true;
        }
    }
}
