package dev.chunkyard.client;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.v1.WatchedWorld;
import io.grpc.Status;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import net.minestom.server.instance.Chunk;
import net.minestom.server.tag.TagHandler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The saving of one {@link LiveInstance}: what is to be checked next, and the unloaded chunks that are not saved yet. */
final class Autosave implements Save.Listener {
    private static final long RETRY_NANOS = 5_000_000_000L;
    private static final Logger LOG = LoggerFactory.getLogger(Autosave.class);

    private final Replica replica;
    private final Follower follower;
    private final LiveEvents events;
    private final boolean readOnly;
    private final InstanceTags tags;
    private final Set<Chunk> toCheck = ConcurrentHashMap.newKeySet();
    /** There is at most one for a place, since a load saves it first. */
    private final Map<ChunkPos, Chunk> unloaded = new ConcurrentHashMap<>();

    private final AtomicBoolean tagsToCheck = new AtomicBoolean();
    private final AtomicBoolean tagsStale = new AtomicBoolean();
    private volatile TagHandler tagHandler = TagHandler.newHandler();
    private volatile int rollbacks;
    private volatile boolean running;
    private volatile boolean failing;
    private volatile String lastLogged = "";

    Autosave(Replica replica, Follower follower, LiveEvents events, boolean readOnly) {
        this.replica = replica;
        this.follower = follower;
        this.events = events;
        this.readOnly = readOnly;
        this.tags = new InstanceTags(replica.shard(), replica.target());
    }

    void loadTags(TagHandler handler) {
        tagHandler = handler;
        refreshTags();
    }

    void refreshTags() {
        if (tags.refresh(tagHandler) && !readOnly) tagsStale.set(true);
    }

    void check(Chunk chunk) {
        if (!readOnly) toCheck.add(chunk);
    }

    void checkTags() {
        if (!readOnly) tagsToCheck.set(true);
    }

    void keepUntilSaved(Chunk chunk) {
        if (!readOnly) unloaded.put(Chunks.pos(chunk), chunk);
    }

    void hear(WatchedWorld world) {
        if (world.getTagsChanged()) tagsStale.set(true);
        if (world.getRollbacks() <= rollbacks) return;
        // Edits from before the rollback go now, to be refused. Later ones must not be taken for them.
        rollbacks = world.getRollbacks();
        follower.chunks().forEach(chunk -> check(chunk.chunk));
    }

    boolean isRunning() {
        return running;
    }

    /** Starts a round in the background, if there is anything to do. */
    void start() {
        if (replica.shard().link().isClosed()
                || (toCheck.isEmpty() && unloaded.isEmpty() && !tagsToCheck.get() && !tagsStale.get())) return;
        running = true;
        Thread.startVirtualThread(() -> {
            try {
                succeeds(this::round);
            } finally {
                running = false;
            }
        });
    }

    void save(Collection<Chunk> chunks) {
        if (!readOnly) new Save(replica, this, rollbacks).run(chunks);
    }

    void saveTags() {
        if (!readOnly) tags.save(tagHandler, this);
    }

    /** Throws only if edits are still pending there, which a load must not overtake. */
    void saveUnloadedAt(ChunkPos pos) {
        if (!(unloaded.get(pos) instanceof Chunk chunk)) return;
        try {
            saveWithUnloaded(List.of(), List.of(chunk));
        } catch (RefusedException e) {
            if (unloaded.containsKey(pos)) throw e;
            LOG.error("{}", e.getMessage());
        }
    }

    void saveEverything() {
        // In this order, so that a chunk that unloads meanwhile is in one list or both.
        List<Chunk> loaded =
                follower.chunks().stream().map(chunk -> chunk.chunk).toList();
        saveWithUnloaded(loaded, List.copyOf(unloaded.values()));
        saveTags();
    }

    /** Keeps trying for as long as the connection is open, unless the world is gone. */
    void saveUntilDone() {
        AtomicBoolean gone = new AtomicBoolean();
        Runnable attempt = () -> {
            try {
                saveEverything();
            } catch (RefusedException e) {
                gone.set(e.is(Status.Code.NOT_FOUND));
                throw e;
            }
        };
        while (!succeeds(attempt) && !gone.get() && !replica.shard().link().isClosed())
            LockSupport.parkNanos(RETRY_NANOS);
    }

    void catchUp(Chunk chunk) {
        while (replica.catchUp(chunk, false, events::changed) == null) Save.awaitFlight(replica.get(chunk), this);
    }

    @Override
    public void refused(List<Conflict> conflicts) {
        events.refused(conflicts);
    }

    @Override
    public void behind(Chunk chunk) {
        if (follower.at(Chunks.pos(chunk)) instanceof LiveChunk live && live.chunk.equals(chunk))
            follower.askForWhole(live);
    }

    /** What fails here is still unsaved, so the next sweep finds it again. */
    private void round() {
        List<Chunk> chunks = List.copyOf(toCheck);
        chunks.forEach(toCheck::remove);
        boolean sweeping = tagsToCheck.getAndSet(false);
        try {
            saveWithUnloaded(chunks, !failing || sweeping ? List.copyOf(unloaded.values()) : List.of());
        } finally {
            if (sweeping) saveTags();
            if (tagsStale.getAndSet(false)) refreshTags();
        }
    }

    private void saveWithUnloaded(List<Chunk> loaded, List<Chunk> gone) {
        Set<Chunk> all = new LinkedHashSet<>(loaded);
        all.addAll(gone);
        try {
            save(all);
        } catch (RefusedException e) {
            gone.stream()
                    .filter(chunk -> !replica.get(chunk).mayHaveChanged(chunk))
                    .forEach(chunk -> unloaded.remove(Chunks.pos(chunk), chunk));
            throw e;
        }
        gone.forEach(chunk -> unloaded.remove(Chunks.pos(chunk), chunk));
    }

    /** Logs a failure once, however often it comes back. */
    @CanIgnoreReturnValue
    private boolean succeeds(Runnable saving) {
        try {
            saving.run();
            if (unloaded.isEmpty()) failing = false;
            return true;
        } catch (RuntimeException e) {
            String problem = String.valueOf(e.getMessage());
            if (!problem.equals(lastLogged) && !replica.shard().link().isClosed())
                LOG.error("Edits of {} are not saved yet, and will be sent again", replica.target(), e);
            lastLogged = problem;
            failing = true;
            return false;
        }
    }
}
