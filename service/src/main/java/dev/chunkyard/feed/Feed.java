package dev.chunkyard.feed;

import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import dev.chunkyard.world.WorldRef;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Passes each committed edit and each change of light to the watches of that chunk. It never waits for one. */
public final class Feed {
    /** Hears of every chunk whose blocks or light change. It is called under locks, and must be quick. */
    public interface Observer {
        /** {@code edited} is false for a change of light alone, and for a chunk that is just as it was generated. */
        void changed(Dimension dimension, ChunkPos pos, boolean edited);

        /** The world was deleted or renamed. */
        default void removed(WorldRef world) {}
    }

    /** Follows one dimension for a shard. It is called under locks, and must be quick. */
    public interface Subscriber {
        Dimension dimension();

        void sendWhole(ChunkPos pos);

        void sendEdit(ChunkPos pos, long version, byte[] edit);

        void sendLight(ChunkPos pos, @Nullable ChunkLight before, ChunkLight after);

        void sendWorld(boolean tags);
    }

    private final List<Observer> observers = new CopyOnWriteArrayList<>();
    private final Map<Dimension, Set<Subscriber>> watches = new ConcurrentHashMap<>();
    private final Counter updates;
    private final Counter overflows;

    public Feed(MeterRegistry registry) {
        updates = Counter.builder("chunkyard.feed.updates")
                .description("Edits, changes of light, whole chunks and world news sent to shards")
                .register(registry);
        overflows = Counter.builder("chunkyard.feed.overflows")
                .description("Updates that a slow shard will get as a whole chunk")
                .register(registry);
        Gauge.builder(
                        "chunkyard.feed.watches",
                        watches,
                        all -> all.values().stream().mapToInt(Set::size).sum())
                .description("Instances that follow a world")
                .register(registry);
    }

    public void observe(Observer observer) {
        observers.add(observer);
    }

    public void add(Subscriber watch) {
        watches.compute(watch.dimension(), (_, all) -> {
            Set<Subscriber> set = all == null ? ConcurrentHashMap.newKeySet() : all;
            set.add(watch);
            return set;
        });
    }

    public void remove(Subscriber watch) {
        watches.computeIfPresent(watch.dimension(), (_, all) -> all.remove(watch) && all.isEmpty() ? null : all);
    }

    public boolean isWatched(Dimension dimension) {
        return watches.containsKey(dimension);
    }

    public void created(CachedChunk.Key chunk, boolean edited) {
        tell(chunk, edited, watch -> watch.sendWhole(chunk.pos()));
    }

    /** A damaged chunk is gone. No shard can have had it. */
    public void dropped(CachedChunk.Key chunk) {
        tell(chunk, true, _ -> {});
    }

    public void edited(CachedChunk.Key chunk, long version, byte[] edit) {
        tell(chunk, true, watch -> watch.sendEdit(chunk.pos(), version, edit));
    }

    public void lit(CachedChunk.Key chunk, @Nullable ChunkLight before, ChunkLight after) {
        tell(chunk, false, watch -> watch.sendLight(chunk.pos(), before, after));
    }

    /** The world's claims or rollbacks have changed, or its tags. */
    public void worldChanged(UUID world, boolean tags) {
        watches.forEach((dimension, all) -> {
            if (dimension.world().id().equals(world)) all.forEach(watch -> watch.sendWorld(tags));
        });
    }

    /** Wakes the watches of a world that is gone, which ends them. */
    public void endWatches(World world) {
        for (Observer observer : observers) observer.removed(world.ref());
        worldChanged(world.id(), false);
    }

    public void countUpdates(int count) {
        updates.increment(count);
    }

    public void countOverflow() {
        overflows.increment();
    }

    private void tell(CachedChunk.Key chunk, boolean edited, Consumer<Subscriber> update) {
        for (Observer observer : observers) observer.changed(chunk.dimension(), chunk.pos(), edited);
        watches.getOrDefault(chunk.dimension(), Set.of()).forEach(update);
    }
}
