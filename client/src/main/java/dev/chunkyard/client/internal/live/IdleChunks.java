package dev.chunkyard.client.internal.live;

import dev.chunkyard.client.internal.entity.Decoration;
import dev.chunkyard.client.internal.minestom.Viewers;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkPos;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;

/** Unloads the chunks that no player has, and that have had no entity, edit or request for a while. */
final class IdleChunks {
    private final InstanceContainer instance;
    private final LiveChunks chunks;
    private final long limitNanos;
    private final Queue<LiveChunk> candidates = new ConcurrentLinkedQueue<>();

    /** When each load that is under way began. */
    private final Map<ChunkPos, Long> loads = new ConcurrentHashMap<>();

    IdleChunks(InstanceContainer instance, LiveChunks chunks, Duration limit) {
        this.instance = instance;
        this.chunks = chunks;
        limitNanos = limit.toNanos();
    }

    /** A joining player waits for their slowest chunk, so time stands still for the others until it has come. */
    Chunk whileLoading(ChunkPos pos, Supplier<Chunk> load) {
        long start = System.nanoTime();
        loads.put(pos, start);
        try {
            return load.get();
        } finally {
            if (System.nanoTime() - start > limitNanos / 2 && limitNanos > 0) {
                chunks.all().stream()
                        .filter(chunk -> start - chunk.usedNanos() < limitNanos / 2)
                        .forEach(LiveChunk::markUsed);
            }
            loads.remove(pos);
        }
    }

    /** Off the tick. */
    void find() {
        if (!isEnabled() || !candidates.isEmpty()) return;
        long now = now();
        Collection<Box> views = Viewers.views(instance).values();
        for (LiveChunk chunk : chunks.all()) {
            if (chunk.unloading != null || now - chunk.usedNanos() < limitNanos / 4) continue;
            if (isOccupied(chunk, views)) chunk.markUsed();
            else if (now - chunk.usedNanos() >= limitNanos) candidates.add(chunk);
        }
    }

    /** On the tick. */
    void unloadSome(BooleanSupplier hasTime) {
        if (candidates.isEmpty()) return;
        long now = now();
        Collection<Box> views = Viewers.views(instance).values();
        do {
            LiveChunk chunk = candidates.remove();
            synchronized (instance) {
                synchronized (chunk) {
                    if (isEnabled() && now - chunk.usedNanos() >= limitNanos && !isOccupied(chunk, views))
                        instance.unloadChunk(chunk.chunk);
                }
            }
        } while (!candidates.isEmpty() && hasTime.getAsBoolean());
    }

    /** Without automatic loading, nothing would bring a chunk back. */
    private boolean isEnabled() {
        return limitNanos > 0 && instance.hasEnabledAutoChunkLoad();
    }

    private long now() {
        long now = System.nanoTime();
        return now
                - loads.values().stream().mapToLong(start -> now - start).max().orElse(0);
    }

    private boolean isOccupied(LiveChunk chunk, Collection<Box> views) {
        return views.stream().anyMatch(view -> view.touches(chunk.pos))
                || Viewers.sharing(instance)
                        .flatMap(each -> each.getChunkEntities(chunk.chunk).stream())
                        .anyMatch(entity -> !(entity instanceof Decoration));
    }
}
