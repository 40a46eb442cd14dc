package dev.chunkyard.lighting;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.cache.CachedChunk;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.cache.ChunkState;
import dev.chunkyard.feed.Feed;
import dev.chunkyard.format.ChunkLight;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.light.LightAreas;
import dev.chunkyard.light.LightEngine;
import dev.chunkyard.light.LightView;
import dev.chunkyard.lighting.PendingLight.Reason;
import dev.chunkyard.metrics.Histograms;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Workers;
import dev.chunkyard.world.World;
import dev.chunkyard.world.World.Dimension;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps light up with the visible blocks.
 *
 * <p>Light is always the solution for one definite world: each chunk as it is visible, except that a chunk with a
 * waiting mark counts as it was when that mark was made. Running an area moves its chunks forward in that world. An edit
 * that lands meanwhile makes a new mark and is the next run's business, so a busy chunk starves nobody, and a load or a
 * checkpoint can tell exactly which light is current.
 */
public final class Lighting {
    /** A queue of areas at the workers. What someone waits to see has its own, so that it passes a long job. */
    private static final class Lane {
        final Workers.Account account;
        final Function<LightAreas<Dimension, PendingLight>, LightAreas.@Nullable Area<Dimension, PendingLight>> next;
        int tasks;

        Lane(
                Workers.Account account,
                Function<LightAreas<Dimension, PendingLight>, LightAreas.@Nullable Area<Dimension, PendingLight>>
                        next) {
            this.account = account;
            this.next = next;
        }
    }

    /** A commit of up to this many chunks is taken for the work of players. */
    private static final int FAVOURED_CHUNKS = 16;

    /** The light of a commit of up to this many chunks does not start at once. */
    private static final int DELAYED_CHUNKS = 32;

    /** Lets a small save's answer leave before its light takes a core, and a burst of such saves share one run. */
    private static final Executor SOON = CompletableFuture.delayedExecutor(4, TimeUnit.MILLISECONDS, Runnable::run);

    /** Where no shard follows the dimension, only a load or a checkpoint needs the light, and they ask for it. */
    private static final Executor LATER = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run);

    private static final Logger LOG = LoggerFactory.getLogger(Lighting.class);

    private final ChunkCache cache;
    private final Feed feed;
    private final Workers workers;
    private final ThreadLocal<LightEngine> engines;
    private final Timer runs;
    private final Timer lag;

    @GuardedBy("this")
    private final LightAreas<Dimension, PendingLight> areas = new LightAreas<>();

    @GuardedBy("this")
    private final Lane hurried = new Lane(new Workers.Account(), LightAreas::takeHurried);

    @GuardedBy("this")
    private final Lane bulk = new Lane(new Workers.Account(Workers.Kind.LONG_JOB), LightAreas::take);

    @GuardedBy("this")
    private boolean stopped = true;

    @GuardedBy("this")
    private boolean favouring;

    @GuardedBy("this")
    private final Set<Executor> dueDispatches = new HashSet<>();

    private final AtomicInteger waiters = new AtomicInteger();
    private final AtomicLong failures = new AtomicLong();
    private final Counter failed;

    @SuppressWarnings("ThreadLocalUsage")
    public Lighting(ChunkCache cache, Feed feed, Workers workers, MeterRegistry registry) {
        this.cache = cache;
        this.feed = feed;
        this.workers = workers;
        engines = ThreadLocal.withInitial(LightEngine::new);
        runs = Histograms.timer(registry, "chunkyard.relight", "Lighting one area");
        lag = Histograms.timer(registry, "chunkyard.relight.lag", "From a change of blocks until its light is there");
        Gauge.builder("chunkyard.relight.backlog.chunks", this, Lighting::backlog)
                .description("Chunks that wait for light")
                .register(registry);
        failed = Counter.builder("chunkyard.relight.failures")
                .description("Areas that could not be lit")
                .register(registry);
    }

    /** Runs {@code change}, which shows chunks and calls {@link #changed} for each, so that no run of the engine sees a part of it. */
    public synchronized void during(Dimension dimension, int chunks, Runnable change) {
        boolean watched = feed.isWatched(dimension);
        favouring = watched && chunks <= FAVOURED_CHUNKS;
        change.run();
        if (chunks > DELAYED_CHUNKS) dispatch();
        else dispatchAfter(watched ? SOON : LATER);
    }

    /** Hears that a chunk is no longer {@code old}, which is null if it was absent. */
    public synchronized void changed(CachedChunk chunk, @Nullable ChunkState old, boolean changesLight) {
        if (old == null) {
            mark(chunk, Reason.ARRIVED);
        } else if (old.light() == null || changesLight) {
            PendingLight mark = mark(chunk, old.light() == null ? Reason.DISTRUSTED : Reason.EDITED);
            if (mark.before == null) mark.before = old.data();
            if (favouring) areas.favour(chunk.dimension(), chunk.pos());
        }
    }

    /** Has chunks and their rings lit from their blocks, as after a replay. */
    public synchronized void distrust(Collection<CachedChunk.Key> chunks) {
        for (CachedChunk.Key chunk : chunks) mark(chunk.dimension(), chunk.pos(), Reason.DISTRUSTED);
        dispatch();
    }

    /** Has chunks that were found unlit lit, unless that is under way or done. */
    public synchronized void require(Dimension dimension, Collection<ChunkPos> unlit) {
        for (ChunkPos pos : unlit) {
            boolean lit = cache.peek(dimension, pos) instanceof CachedChunk chunk
                    && chunk.visible() instanceof ChunkState state
                    && state.light() != null;
            if (!lit && areas.waiting(dimension, pos) == null && areas.running(dimension, pos) == null)
                mark(dimension, pos, Reason.DISTRUSTED);
        }
        dispatch();
    }

    /** Has the light of these chunks computed afresh. */
    public synchronized CompletableFuture<Void> recompute(Dimension dimension, Collection<ChunkPos> chunks) {
        List<PendingLight> marks = new ArrayList<>();
        for (ChunkPos pos : chunks) marks.add(mark(dimension, pos, Reason.RECOMPUTED));
        dispatch();
        return whenDone(marks);
    }

    /** Waits for the work that is pending now at these chunks. It goes first unless the caller is a long job. */
    public void await(Workers.Account caller, Dimension dimension, Collection<ChunkPos> chunks) throws IOException {
        List<PendingLight> marks = new ArrayList<>();
        synchronized (this) {
            if (areas.isEmpty()) return;
            for (ChunkPos pos : chunks) {
                if (areas.running(dimension, pos) instanceof PendingLight running) marks.add(running);
                if (areas.waiting(dimension, pos) instanceof PendingLight waiting) {
                    marks.add(waiting);
                    if (caller.kind() == Workers.Kind.PROMPT) areas.hurry(dimension, pos);
                }
            }
            if (marks.isEmpty()) return;
            waiters.incrementAndGet();
            dispatch();
        }
        try {
            Futures.await(whenDone(marks));
        } finally {
            waiters.decrementAndGet();
        }
    }

    /** Waits until all work that is pending now is done or has failed. */
    public void settle() {
        List<PendingLight> marks;
        synchronized (this) {
            marks = areas.all();
            dispatch();
        }
        whenDone(marks).exceptionally(_ -> null).join();
    }

    /**
     * What a checkpoint must write. A chunk whose light is pending goes without light: whoever opens it next lights it
     * and its ring, so the files are right without the journal.
     */
    public synchronized Map<CachedChunk, ChunkState> dirtyStates(Predicate<World> wanted) {
        Map<CachedChunk, ChunkState> states = new LinkedHashMap<>();
        for (CachedChunk chunk : cache.dirtyChunks()) {
            if (wanted.test(chunk.dimension().world())) states.put(chunk, requireNonNull(chunk.visible()));
        }
        for (PendingLight mark : areas.all()) {
            if (mark.reason != Reason.RECOMPUTED)
                states.computeIfPresent(mark.chunk, (_, state) -> state.withLight(null));
        }
        return states;
    }

    /** How many runs have failed. */
    public long failures() {
        return failures.get();
    }

    /** Until this, work is only noted: in a replay the files hold light of several moments. */
    public synchronized void start() {
        stopped = false;
        dispatch();
    }

    /** Starts no more work. */
    public synchronized void stop() {
        stopped = true;
    }

    private synchronized int backlog() {
        return areas.waitingCount();
    }

    private static CompletableFuture<Void> whenDone(List<PendingLight> marks) {
        return CompletableFuture.allOf(marks.stream().map(mark -> mark.done).toArray(CompletableFuture<?>[]::new));
    }

    @CanIgnoreReturnValue
    @GuardedBy("this")
    private PendingLight mark(CachedChunk chunk, Reason reason) {
        return mark(chunk.dimension(), chunk.pos(), reason);
    }

    @CanIgnoreReturnValue
    @GuardedBy("this")
    private PendingLight mark(Dimension dimension, ChunkPos pos, Reason reason) {
        PendingLight mark = areas.waiting(dimension, pos);
        if (mark == null) {
            mark = new PendingLight(cache.pin(dimension, pos), reason);
            areas.add(dimension, pos, mark);
        } else if (reason == Reason.ARRIVED) {
            mark.reason = reason;
        } else if (mark.reason != reason && mark.reason != Reason.ARRIVED) {
            mark.reason = Reason.DISTRUSTED;
        }
        return mark;
    }

    @GuardedBy("this")
    private void dispatch() {
        // Unless a load waits, the light of a few small saves leaves the other cores to the next ones.
        dispatch(
                hurried,
                waiters.get() > 0
                        ? areas.hurriedCount()
                        : Math.ceilDiv(areas.hurriedCount(), DELAYED_CHUNKS) - hurried.tasks);
        dispatch(bulk, areas.waitingCount() - areas.hurriedCount());
    }

    @GuardedBy("this")
    private void dispatch(Lane lane, int chunks) {
        for (int wanted = chunks; !stopped && wanted > 0 && lane.tasks < workers.size(); wanted--) {
            lane.tasks++;
            workers.submit(lane.account, () -> runOneArea(lane));
        }
    }

    @GuardedBy("this")
    private void dispatchAfter(Executor delay) {
        if (areas.waitingCount() > 0 && dueDispatches.add(delay)) delay.execute(() -> dispatchWhatIsDue(delay));
    }

    private synchronized void dispatchWhatIsDue(Executor delay) {
        dueDispatches.remove(delay);
        dispatch();
    }

    private void runOneArea(Lane lane) {
        LightAreas.Area<Dimension, PendingLight> area;
        synchronized (this) {
            area = lane.next.apply(areas);
            if (area == null) {
                // What is left waits for a running area, whose worker dispatches again.
                lane.tasks--;
                return;
            }
        }
        long start = System.nanoTime();
        Throwable failure = null;
        try (AreaView view = new AreaView(cache, area, chunk -> columnOf(area, chunk))) {
            store(lane, area, view, engines.get().update(view, area.dimension().hasSky(), view.changes()));
        } catch (RuntimeException | Error e) {
            failure = e instanceof UncheckedIOException unchecked ? unchecked.getCause() : e;
            giveUp(lane, area, e);
        }
        Histograms.lap(runs, start);
        for (PendingLight mark : area.marks().values()) {
            cache.unpin(mark.chunk);
            if (mark.reason != Reason.RECOMPUTED) Histograms.lap(lag, mark.madeNanos);
            if (failure == null) mark.done.complete(null);
            else mark.done.completeExceptionally(failure);
        }
    }

    private synchronized void store(
            Lane lane, LightAreas.Area<Dimension, PendingLight> area, AreaView view, Map<ChunkPos, ChunkLight> lit) {
        lit.forEach((pos, light) -> {
            CachedChunk chunk = view.chunk(pos);
            ChunkState old = requireNonNull(chunk.visible());
            cache.showLight(chunk, light);
            feed.lit(chunk.key(), old.light(), light);
        });
        finish(lane, area);
    }

    /** Leaves the area's chunks unlit, so that the next load of any of their neighbours tries again. */
    private synchronized void giveUp(Lane lane, LightAreas.Area<Dimension, PendingLight> area, Throwable cause) {
        if (!area.dimension().world().isRetired()) {
            LOG.error(
                    "Could not light {}",
                    area.dimension().describe(area.marks().keySet().iterator().next()),
                    cause);
        }
        for (PendingLight mark : area.marks().values()) {
            if (mark.reason != Reason.RECOMPUTED
                    && mark.chunk.visible() instanceof ChunkState state
                    && state.light() != null) cache.showLight(mark.chunk, null);
        }
        failures.incrementAndGet();
        failed.increment();
        finish(lane, area);
    }

    @GuardedBy("this")
    private void finish(Lane lane, LightAreas.Area<Dimension, PendingLight> area) {
        areas.finish(area);
        lane.tasks--;
        dispatch();
    }

    /** A loaded chunk as it is in the definite world that a run computes the light of. */
    private synchronized Optional<LightView.Column> columnOf(
            LightAreas.Area<Dimension, PendingLight> area, CachedChunk chunk) {
        ChunkState state = chunk.visible();
        PendingLight later = areas.waiting(area.dimension(), chunk.pos());
        if (state == null || (later != null && later.reason == Reason.ARRIVED)) return Optional.empty();
        if (state.light() == null && !area.marks().containsKey(chunk.pos())) return Optional.empty();
        return Optional.of(new LightView.Column(
                later != null && later.before != null ? later.before : state.data(), state.light()));
    }
}
