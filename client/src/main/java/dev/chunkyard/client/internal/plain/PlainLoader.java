package dev.chunkyard.client.internal.plain;

import com.google.common.collect.Lists;
import com.google.common.collect.MapMaker;
import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.ConflictException;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.internal.claim.Lease;
import dev.chunkyard.client.internal.claim.Leases;
import dev.chunkyard.client.internal.light.ShardLight;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.client.internal.minestom.LitChunk;
import dev.chunkyard.client.internal.replica.DirectSaver;
import dev.chunkyard.client.internal.replica.Parallel;
import dev.chunkyard.client.internal.replica.Replica;
import dev.chunkyard.client.internal.replica.Replicas;
import dev.chunkyard.client.internal.rpc.ClientMetrics;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.SaveChannel;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.sync.Stored;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Decoded;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.Instance;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The loader that saves only when asked. It may serve several instances. */
public final class PlainLoader implements ChunkLoader, Leases.Editor {
    private record Place(UUID instance, ChunkPos pos) {}

    private static final Logger LOG = LoggerFactory.getLogger(PlainLoader.class);

    private final Target target;
    private final boolean readOnly;
    private final Leases leases;
    private final ClientMetrics metrics;
    private final Replicas replicas;
    private final DirectSaver saver;

    /** Weak, because a save may well follow the unload, and must still find the baseline. */
    private final Map<Chunk, Replica> chunks = new MapMaker().weakKeys().makeMap();

    private final Map<Instance, Replica> tags = new MapMaker().weakKeys().makeMap();

    /** The places that were answered with null, with the world's count of rollbacks then. */
    private final Map<Place, Integer> absent = new ConcurrentHashMap<>();

    /** The chunks of each call to save that is under way. */
    private final Set<List<Chunk>> saves =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    public PlainLoader(Link link, SaveChannel channel, Leases leases, Replicas replicas, boolean readOnly) {
        target = replicas.target();
        this.readOnly = readOnly;
        this.leases = leases;
        metrics = link.metrics();
        this.replicas = replicas;
        saver = new DirectSaver(channel, replicas, readOnly, this::fence);
    }

    @Override
    public void loadInstance(Instance instance) {
        saver.catchUp(tagsOf(instance));
    }

    @Override
    public @Nullable Chunk loadChunk(Instance instance, int chunkX, int chunkZ) {
        ChunkPos pos = new ChunkPos(chunkX, chunkZ);
        awaitSavesOf(pos);
        long claim = fence(pos);
        Fetched fetched = replicas.fetch(pos);
        Replicas.Loaded loaded = replicas.create(instance, fetched);
        if (readOnly) {
            Chunk chunk = loaded != null
                    ? loaded.chunk()
                    : instance.getChunkSupplier().createChunk(instance, chunkX, chunkZ);
            if (fetched.isAbsent()) Chunks.lightAsVoid(chunk, target.hasSky());
            Chunks.setReadOnly(chunk);
            return chunk;
        }
        LitChunk.Origin lit = loaded == null || fetched.isAbsent()
                ? null
                : new LitChunk.Origin(loaded.replica().tracker().hashes(), fetched.blocks(target));
        ShardLight.loading(instance, pos, target.hasSky(), lit);
        if (loaded == null) {
            absent.put(new Place(instance.getUuid(), pos), fetched.rollbacks());
            return null;
        }
        chunks.put(loaded.chunk(), loaded.replica());
        // A claim that came during the fetch has not seen to this chunk.
        if (fence(pos) != claim) saver.catchUp(loaded.replica());
        return loaded.chunk();
    }

    @Override
    public void saveInstance(Instance instance) {
        if (!readOnly) saveAndReport(List.of(tagsOf(instance)), List.of());
    }

    @Override
    public void saveChunk(Chunk chunk) {
        saveChunks(List.of(chunk));
    }

    @Override
    public void saveChunks(Collection<Chunk> some) {
        if (readOnly) return;
        List<Chunk> all = new ArrayList<>(some);
        saves.add(all);
        try {
            List<Replica> own = new ArrayList<>(all.size());
            List<Chunk> foreign = new ArrayList<>();
            for (Chunk chunk : all) {
                bindIfAbsent(chunk);
                if (chunks.get(chunk) instanceof Replica known && known.stored().origin() != Stored.Origin.FOREIGN)
                    own.add(known);
                else foreign.add(chunk);
            }
            foreign.sort(Comparator.comparing(Chunks::pos));
            saveAndReport(own, foreign);
        } finally {
            saves.remove(all);
        }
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
    public void resolveUnanswered() {
        resolve(saver.abandoned());
    }

    private void resolve(List<Replica> unanswered) {
        unanswered.forEach(saver::awaitFlight);
        if (conflictIn(unanswered) instanceof ConflictException conflict) LOG.warn("{}", conflict.getMessage());
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public void changing(Lease lease) {
        if (readOnly) return;
        tags.keySet().forEach(instance -> instance.getChunks().forEach(this::bindIfAbsent));
        Stream.concat(chunks.values().stream(), tags.values().stream())
                .filter(replica -> lease.covers(target, replica.pos()))
                .forEach(saver::capture);
    }

    @Override
    public void began(Lease lease) {
        if (readOnly) return;
        Stream<Replica> loaded = chunks.entrySet().stream()
                .filter(chunk -> chunk.getKey().isLoaded())
                .map(Map.Entry::getValue);
        Parallel.run(Stream.concat(loaded, tags.values().stream())
                .filter(replica ->
                        lease.covers(target, replica.pos()) && replica.stored().origin() != Stored.Origin.FOREIGN)
                .<Runnable>map(replica -> () -> catchUp(replica))
                .toList());
    }

    @Override
    public void ended(Lease lease) {}

    @Override
    public void lost(Lease lease) {}

    /** Edits from under an earlier claim, or from before a rollback, are judged now, so that nothing is built on them. */
    private void catchUp(Replica replica) {
        saver.catchUp(replica);
        if (replica.unanswered().stream()
                .noneMatch(edit -> edit.stamp().fence() != 0 || edit.stamp().rollbacks() < replica.rollbacks())) return;
        saver.send(List.of(replica));
        saver.catchUp(replica);
    }

    private void saveAndReport(List<Replica> own, List<Chunk> foreign) {
        List<Replica> all = new ArrayList<>(saver.abandoned());
        all.addAll(own);
        Map<Chunk, Replica> copied = Collections.synchronizedMap(new LinkedHashMap<>());
        List<RuntimeException> failures = new ArrayList<>();
        try {
            saver.save(all, Lists.transform(foreign, chunk -> () -> {
                Replica replica = replicaOf(chunk);
                copied.put(chunk, replica);
                return replica;
            }));
            copied.forEach((chunk, replica) -> {
                if (replica.stored().origin() == Stored.Origin.FOREIGN
                        && notStored(chunk, replica) instanceof String problem)
                    failures.add(new RefusedException("The " + replica + " " + problem, null));
            });
        } catch (RuntimeException e) {
            failures.add(e);
        }
        all.addAll(copied.values());
        for (Replica replica : all) {
            if (replica.takeReservedTags() instanceof RefusedException reserved) failures.add(reserved);
        }
        if (conflictIn(all) instanceof ConflictException conflict) failures.add(conflict);
        Parallel.throwFirst(failures);
    }

    /** With no baseline there is no telling edits from stale blocks, so a foreign chunk never replaces a stored one. */
    private @Nullable String notStored(Chunk chunk, Replica foreign) {
        Decoded.Finished stored = replicas.fetch(Chunks.pos(chunk)).decode(target);
        if (stored != null
                && ChunkEdit.between(stored.chunk(), foreign.stored().latest()).isEmpty()) {
            saver.catchUp(foreign);
            return null;
        }
        chunks.remove(chunk, foreign);
        return stored == null
                ? "cannot be saved: it is claimed by another shard, or past a limit"
                : "was not loaded through this loader, and a different chunk is stored there, which stays. "
                        + "Set the loader before loading chunks, or save into an empty world";
    }

    private @Nullable ConflictException conflictIn(List<Replica> some) {
        List<Conflict> conflicts = new ArrayList<>();
        for (Replica replica : some) replica.takeRefused().forEach(edit -> conflicts.addAll(edit.conflicts()));
        if (conflicts.isEmpty()) return null;
        metrics.conflicts(conflicts.size());
        return new ConflictException(target.toString(), conflicts, false);
    }

    private long fence(@Nullable ChunkPos pos) {
        return leases.fences(target).token(pos);
    }

    private Replica tagsOf(Instance instance) {
        return tags.computeIfAbsent(instance, _ -> replicas.ofTags(instance.tagHandler()));
    }

    private Replica replicaOf(Chunk chunk) {
        bindIfAbsent(chunk);
        return chunks.get(chunk) instanceof Replica known ? known : chunks.computeIfAbsent(chunk, replicas::ofForeign);
    }

    /** Gives a baseline to the chunk that Minestom made when the loader returned null. */
    private void bindIfAbsent(Chunk chunk) {
        if (absent.isEmpty()) return;
        absent.computeIfPresent(new Place(chunk.getInstance().getUuid(), Chunks.pos(chunk)), (_, rollbacks) -> {
            if (chunks.containsKey(chunk)) return rollbacks;
            chunks.put(chunk, replicas.ofVoid(chunk, rollbacks));
            return null;
        });
    }

    /** A load never overtakes a save of the chunk that it replaces. */
    private void awaitSavesOf(ChunkPos pos) {
        saver.abandoned().stream()
                .filter(replica -> pos.equals(replica.pos()))
                .forEach(replica -> resolve(List.of(replica)));
        if (saves.isEmpty()) return;
        // Saving it from here, since the other call may itself wait for a lock that our caller holds.
        saver.save(saves.stream()
                .flatMap(List::stream)
                .filter(chunk -> Chunks.pos(chunk).equals(pos) && !chunk.isLoaded())
                .map(this::replicaOf)
                .toList());
    }
}
