package dev.chunkyard.client.internal.entity;

import com.google.common.collect.MapMaker;
import dev.chunkyard.client.internal.minestom.Chunks;
import dev.chunkyard.format.ChunkPos;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.MinecraftServer;
import net.minestom.server.event.instance.InstanceChunkLoadEvent;
import net.minestom.server.event.instance.InstanceChunkUnloadEvent;
import net.minestom.server.event.trait.InstanceEvent;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.timer.TaskSchedule;

/**
 * Spawns a map's decoration with each chunk of an instance, and removes it with the chunk. Tags are fetched and read off
 * the tick, and no load waits for that. Spawning is done on the tick, under the monitor that an unload takes.
 */
public final class Decorations {
    private static final long NANOS_PER_TICK = 1_000_000;
    private static final Set<Instance> ATTACHED =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    /** What one load of a chunk brought. */
    private static final class Load {
        final Chunk chunk;
        final List<Decoration> decorations;
        final int renewal;

        /** The first that is not spawned yet. */
        int next;

        Load(Chunk chunk, List<Decoration> decorations, int renewal) {
            this.renewal = renewal;
            this.chunk = chunk;
            this.decorations = decorations;
        }
    }

    /** Asks an instance's decorations, if it has any, to start afresh. */
    private record Renewal(Instance instance) implements InstanceEvent {
        @Override
        public Instance getInstance() {
            return instance;
        }
    }

    private final Instance instance;
    private final Omissions omissions;
    private final AtomicInteger renewals = new AtomicInteger();
    private final Function<ChunkPos, List<CompoundBinaryTag>> tags;
    private final Queue<Load> waiting = new ConcurrentLinkedQueue<>();

    /** Guarded by the instance's monitor. */
    private final Map<Chunk, Load> spawned = new HashMap<>();

    private Decorations(Instance instance, String world, Function<ChunkPos, List<CompoundBinaryTag>> tags) {
        this.instance = instance;
        this.tags = tags;
        omissions = new Omissions(world);
    }

    /**
     * Decorates the chunks that are loaded, and all later ones. A second call for one instance does nothing.
     *
     * @param world names the map in the log, as in {@code world 'lobby'}
     * @param tags the list {@code Entities} of a chunk in Anvil's {@code entities/}. It may block, and is called from
     *     many threads
     */
    public static void attach(Instance instance, String world, Function<ChunkPos, List<CompoundBinaryTag>> tags) {
        if (!ATTACHED.add(instance)) return;
        Decorations decorations = new Decorations(instance, world, tags);
        instance.eventNode()
                .addListener(Renewal.class, _ -> decorations.startAfresh())
                .addListener(InstanceChunkLoadEvent.class, event -> decorations.loaded(event.getChunk()))
                .addListener(InstanceChunkUnloadEvent.class, event -> decorations.unloading(event.getChunk()));
        instance.scheduler().scheduleTask(decorations::spawnSome, TaskSchedule.nextTick(), TaskSchedule.nextTick());
        instance.getChunks().forEach(decorations::loaded);
    }

    /** Replaces all decoration of an instance by what its tags say now. */
    public static void renew(Instance instance) {
        instance.eventNode().call(new Renewal(instance));
    }

    private void startAfresh() {
        synchronized (instance) {
            renewals.incrementAndGet();
            List.copyOf(spawned.keySet()).forEach(this::unloading);
        }
        instance.getChunks().forEach(this::loaded);
    }

    private void loaded(Chunk chunk) {
        int renewal = renewals.get();
        Thread.startVirtualThread(() -> {
            ChunkPos pos = Chunks.pos(chunk);
            try {
                List<Decoration> decorations = new ChunkEntities(pos, omissions).read(tags.apply(pos));
                if (!decorations.isEmpty()) waiting.add(new Load(chunk, decorations, renewal));
            } catch (RuntimeException e) {
                omissions.unavailable(pos, e);
            }
        });
    }

    private void unloading(Chunk chunk) {
        synchronized (instance) {
            if (!(spawned.remove(chunk) instanceof Load load)) return;
            load.next = load.decorations.size();
            load.decorations.forEach(Decoration::removeWithRiders);
        }
    }

    private void spawnSome() {
        if (waiting.isEmpty()) return;
        long deadline = System.nanoTime() + NANOS_PER_TICK;
        while (waiting.peek() instanceof Load load && System.nanoTime() - deadline < 0) {
            try {
                if (!spawnNext(load)) waiting.remove();
            } catch (RuntimeException e) {
                // Minestom would end this task for good.
                MinecraftServer.getExceptionManager().handleException(e);
            }
        }
    }

    /** False if there is none left, the chunk has gone, or another load has decorated it. */
    private boolean spawnNext(Load load) {
        synchronized (instance) {
            if (load.next == load.decorations.size()
                    || load.renewal != renewals.get()
                    || !load.chunk.equals(instance.getChunk(load.chunk.getChunkX(), load.chunk.getChunkZ()))
                    || !spawned.computeIfAbsent(load.chunk, _ -> load).equals(load)) return false;
            load.decorations.get(load.next++).spawnIn(instance);
            return true;
        }
    }
}
