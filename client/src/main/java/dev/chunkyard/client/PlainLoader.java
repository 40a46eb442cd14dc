package dev.chunkyard.client;

import com.google.common.collect.MapMaker;
import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The loader that saves only when asked. It may serve several instances. */
final class PlainLoader implements ChunkLoader {
    private record Place(UUID instance, ChunkPos pos) {}

    private static final Logger LOG = LoggerFactory.getLogger(PlainLoader.class);

    private final Replica replica;
    private final boolean readOnly;
    private final Map<Instance, InstanceTags> tags = new MapMaker().weakKeys().makeMap();
    /** The places that were answered with null, with the world's count of rollbacks then. */
    private final Map<Place, Integer> absent = new ConcurrentHashMap<>();
    /** The chunks whose save was given up on. */
    private final Set<Chunk> unanswered = ConcurrentHashMap.newKeySet();
    /** The chunks of each call to save that is under way. */
    private final Set<List<Chunk>> saves =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    PlainLoader(LocalShard shard, Target target, boolean readOnly) {
        this.replica = new Replica(shard, target);
        this.readOnly = readOnly;
    }

    @Override
    public void loadInstance(Instance instance) {
        tagsOf(instance).refresh(instance.tagHandler());
    }

    @Override
    public @Nullable Chunk loadChunk(Instance instance, int chunkX, int chunkZ) {
        ChunkPos pos = new ChunkPos(chunkX, chunkZ);
        awaitSavesOf(pos);
        Fetched fetched = replica.fetch(pos);
        Chunk chunk = replica.create(instance, fetched);
        if (readOnly) {
            if (chunk == null) chunk = instance.getChunkSupplier().createChunk(instance, chunkX, chunkZ);
            if (fetched.payload() == null)
                Chunks.lightAsVoid(chunk, replica.target().hasSky());
            replica.forget(chunk);
            Chunks.setReadOnly(chunk);
        } else if (chunk == null) {
            absent.put(new Place(instance.getUuid(), pos), fetched.rollbacks());
        }
        return chunk;
    }

    @Override
    public void saveInstance(Instance instance) {
        if (readOnly) return;
        Report report = new Report();
        tagsOf(instance).save(instance.tagHandler(), report);
        throwIfAny(report.conflicts);
    }

    @Override
    public void saveChunk(Chunk chunk) {
        saveChunks(List.of(chunk));
    }

    @Override
    public void saveChunks(Collection<Chunk> chunks) {
        if (readOnly) return;
        List<Chunk> all = new ArrayList<>(chunks);
        Report report = new Report();
        saves.add(all);
        try {
            all.forEach(this::bindIfAbsent);
            resolveUnanswered(unanswered, report);
            new Save(replica, report, 0).run(all);
        } catch (RuntimeException e) {
            all.stream()
                    .filter(chunk -> replica.find(chunk) instanceof Tracked tracked && tracked.flight() != null)
                    .forEach(unanswered::add);
            if (!report.conflicts.isEmpty()) e.addSuppressed(conflict(report.conflicts));
            throw e;
        } finally {
            saves.remove(all);
        }
        throwIfAny(report.conflicts);
    }

    @Override
    public void unloadChunk(Chunk chunk) {
        bindIfAbsent(chunk);
    }

    @Override
    public boolean supportsParallelLoading() {
        return true;
    }

    @Override
    public boolean supportsParallelSaving() {
        return true;
    }

    /** Sends again the saves that were given up on. */
    void resolveUnanswered() {
        Report report = new Report();
        resolveUnanswered(unanswered, report);
        report.log();
    }

    /** Brings what is loaded under a new claim up to date. */
    void catchUp(Claim claim) {
        if (readOnly || !claim.concerns(replica.target())) return;
        for (Instance instance : tags.keySet()) {
            instance.getChunks().forEach(this::bindIfAbsent);
            if (claim.isWholeWorld()) tagsOf(instance).refresh(instance.tagHandler());
        }
        Report report = new Report();
        Parallel.run(replica.chunks().stream()
                .filter(chunk -> chunk.isLoaded() && claim.covers(replica.target(), Chunks.pos(chunk)))
                .<Runnable>map(chunk -> () -> report.behind(chunk))
                .toList());
        report.log();
    }

    private InstanceTags tagsOf(Instance instance) {
        return tags.computeIfAbsent(instance, _ -> new InstanceTags(replica.shard(), replica.target()));
    }

    /** Gives a baseline to the chunk that Minestom made when the loader returned null. */
    private void bindIfAbsent(Chunk chunk) {
        if (absent.isEmpty()) return;
        absent.computeIfPresent(new Place(chunk.getInstance().getUuid(), Chunks.pos(chunk)), (_, rollbacks) -> {
            if (replica.find(chunk) != null) return rollbacks;
            replica.trackAsVoid(chunk, rollbacks);
            return null;
        });
    }

    /** A load never overtakes a save of the chunk that it replaces. */
    private void awaitSavesOf(ChunkPos pos) {
        if (saves.isEmpty() && unanswered.isEmpty()) return;
        Predicate<Chunk> predecessor =
                chunk -> chunk.getChunkX() == pos.x() && chunk.getChunkZ() == pos.z() && !chunk.isLoaded();
        List<Chunk> asked =
                saves.stream().flatMap(List::stream).filter(predecessor).toList();
        Report report = new Report();
        // Saving it from here, and not waiting for the other call, which may itself wait for a lock that our caller
        // holds.
        if (!asked.isEmpty()) new Save(replica, report, 0).run(asked);
        resolveUnanswered(unanswered.stream().filter(predecessor).toList(), report);
        report.log();
    }

    private void resolveUnanswered(Collection<Chunk> chunks, Report report) {
        for (Chunk chunk : chunks) {
            Save.awaitFlight(replica.get(chunk), report);
            unanswered.remove(chunk);
        }
    }

    private void throwIfAny(List<Conflict> conflicts) {
        if (!conflicts.isEmpty()) throw conflict(conflicts);
    }

    private ConflictException conflict(List<Conflict> conflicts) {
        replica.shard().link().metrics().conflicts(conflicts.size());
        return new ConflictException(replica.target(), conflicts);
    }

    /** Gathers one call's conflicts. */
    private final class Report implements Save.Listener {
        final List<Conflict> conflicts = Collections.synchronizedList(new ArrayList<>());

        @Override
        public void refused(List<Conflict> refused) {
            conflicts.addAll(refused);
        }

        @Override
        public void behind(Chunk chunk) {
            while (replica.catchUp(chunk, true, (_, _) -> {}) == null) Save.awaitFlight(replica.get(chunk), this);
        }

        /** For conflicts that no caller is there to be thrown at. */
        void log() {
            if (!conflicts.isEmpty()) LOG.warn("{}", conflict(conflicts).getMessage());
        }
    }
}
