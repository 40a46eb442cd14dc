package dev.chunkyard.client.internal.light;

import com.google.common.collect.MapMaker;
import dev.chunkyard.client.internal.minestom.LitChunk;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.light.LightEngine;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.LightingChunk;
import net.minestom.server.timer.ExecutionType;
import net.minestom.server.timer.TaskSchedule;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one instance's light right as it is edited. A tick only decides whether to look; a worker does the rest, one
 * run at a time for each instance. Only the instance's own scheduler holds this, so the two are collected together.
 */
public final class ShardLight {
    /** How often to look for the edits that the instance does not hear of. */
    private static final int SWEEP_TICKS = 10;

    private static final Logger LOG = LoggerFactory.getLogger(ShardLight.class);
    private static final Map<Instance, ShardLight> ALL =
            new MapMaker().weakKeys().weakValues().makeMap();
    private static final Executor WORKERS = workers();
    private static final ThreadLocal<LightEngine> ENGINE = ThreadLocal.withInitial(LightEngine::new);

    private final InstanceContainer instance;
    private final LoadedLight light;

    /** The chunks on their way into the instance, with what their light is right for, if they have any. */
    private final Map<ChunkPos, Optional<LitChunk.Origin>> arriving = new ConcurrentHashMap<>();

    private volatile boolean running;
    private long lastChange;
    private int ticksSinceSweep;
    private boolean failed;

    private ShardLight(InstanceContainer instance, boolean hasSky) {
        this.instance = instance;
        light = new LoadedLight(hasSky);
    }

    /**
     * For a loader to call before it answers.
     *
     * @param origin null if the chunk comes without light
     */
    public static void loading(Instance instance, ChunkPos pos, boolean hasSky, LitChunk.@Nullable Origin origin) {
        if (!(instance instanceof InstanceContainer container)) return;
        ShardLight known = ALL.get(instance);
        (known != null ? known : start(container, hasSky)).arriving.put(pos, Optional.ofNullable(origin));
    }

    private static synchronized ShardLight start(InstanceContainer instance, boolean hasSky) {
        if (ALL.get(instance) instanceof ShardLight known) return known;
        ShardLight started = new ShardLight(instance, hasSky);
        instance.scheduler()
                .scheduleTask(started::tick, TaskSchedule.nextTick(), TaskSchedule.nextTick(), ExecutionType.TICK_END);
        ALL.put(instance, started);
        return started;
    }

    private void tick() {
        boolean sweep = ++ticksSinceSweep >= SWEEP_TICKS;
        long change = instance.getLastBlockChangeTime();
        if (running || (!sweep && change == lastChange && arriving.isEmpty())) return;
        lastChange = change;
        if (sweep) ticksSinceSweep = 0;
        running = true;
        WORKERS.execute(() -> run(sweep));
    }

    private void run(boolean sweep) {
        try {
            light.dropUnloaded();
            arriving.forEach(this::admit);
            light.update(ENGINE.get(), sweep);
        } catch (RuntimeException e) {
            // A palette that is written without its chunk's lock may be read half done.
            ENGINE.remove();
            light.startOver();
            if (!failed) LOG.warn("Could not light the edits of instance {}; trying again", instance.getUuid(), e);
            failed = true;
        } finally {
            running = false;
        }
    }

    private void admit(ChunkPos pos, Optional<LitChunk.Origin> origin) {
        if (!(instance.getChunk(pos.x(), pos.z()) instanceof Chunk chunk)
                || !arriving.remove(pos, origin)
                || chunk instanceof LightingChunk) return;
        try {
            light.add(pos, new LitChunk(chunk, origin.orElse(null)), origin.isPresent());
        } catch (RuntimeException e) {
            arriving.putIfAbsent(pos, origin);
            throw e;
        }
    }

    /** A worker that has been idle for a while ends, and its engine's memory goes with it. */
    private static Executor workers() {
        int count = Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, 4);
        ThreadPoolExecutor workers = new ThreadPoolExecutor(
                count,
                count,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform().daemon().name("chunkyard-shard-light-", 0).factory());
        workers.allowCoreThreadTimeOut(true);
        return workers;
    }
}
