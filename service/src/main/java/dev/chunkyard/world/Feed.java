package dev.chunkyard.world;

import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

    private final List<Observer> observers = new CopyOnWriteArrayList<>();
    private final Map<Dimension, Set<Watch>> watches = new ConcurrentHashMap<>();
    private final Counter updates;
    private final Counter overflows;

    Feed(MeterRegistry registry) {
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

    void add(Watch watch) {
        watches.compute(watch.dimension(), (_, all) -> {
            Set<Watch> set = all == null ? ConcurrentHashMap.newKeySet() : all;
            set.add(watch);
            return set;
        });
    }

    void remove(Watch watch) {
        watches.computeIfPresent(watch.dimension(), (_, all) -> all.remove(watch) && all.isEmpty() ? null : all);
    }

    void created(CachedChunk.Key chunk, boolean edited) {
        tell(chunk, edited, watch -> watch.sendWhole(chunk.pos()));
    }

    /** A damaged chunk is gone. No shard can have had it. */
    void dropped(CachedChunk.Key chunk) {
        tell(chunk, true, _ -> {});
    }

    void edited(CachedChunk.Key chunk, long version, byte[] edit) {
        tell(chunk, true, watch -> watch.sendEdit(chunk.pos(), version, edit));
    }

    void lit(CachedChunk.Key chunk, @Nullable ChunkLight before, ChunkLight after) {
        tell(chunk, false, watch -> watch.sendLight(chunk.pos(), before, after));
    }

    /** The world's claims or rollbacks have changed, or its tags. */
    void worldChanged(WorldRef world, boolean tags) {
        watches.forEach((dimension, all) -> {
            if (dimension.world().ref().equals(world)) all.forEach(watch -> watch.sendWorld(tags));
        });
    }

    /** Wakes the watches of a world that is gone, which ends them. */
    void endWatches(World world) {
        for (Observer observer : observers) observer.removed(world.ref());
        worldChanged(world.ref(), false);
    }

    void countUpdates(int count) {
        updates.increment(count);
    }

    void countOverflow() {
        overflows.increment();
    }

    private void tell(CachedChunk.Key chunk, boolean edited, Consumer<Watch> news) {
        for (Observer observer : observers) observer.changed(chunk.dimension(), chunk.pos(), edited);
        watches.getOrDefault(chunk.dimension(), Set.of()).forEach(news);
    }
}
