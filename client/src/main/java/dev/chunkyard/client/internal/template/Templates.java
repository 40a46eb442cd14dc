package dev.chunkyard.client.internal.template;

import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.util.concurrent.Striped;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.client.ChunkyardException;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.UnusableChunkException;
import dev.chunkyard.client.internal.replica.Replicas;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.Refusals;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The maps that a shard keeps whole, in memory and perhaps on disk. They stand in for the server while it is away. */
public final class Templates {
    /** How long the server has to answer where a kept map can. */
    private static final Duration BRIEFLY = Duration.ofSeconds(1);

    private static final Logger LOG = LoggerFactory.getLogger(Templates.class);

    private final Link link;
    private final WorldCalls worlds;
    private final @Nullable MapFolder folder;

    /** With one segment the budget is not divided. */
    private final Cache<Target, Template> kept = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MapDownload.BYTES >> 10)
            .weigher((Target _, Template template) -> (int) (template.copy().bytes() >> 10))
            .build();

    private final Striped<Lock> fetching = Striped.lazyWeakLock(1024);

    /** A call that waits for the server to come back. Until it has ended, nobody else need try. */
    private volatile Future<?> probe = CompletableFuture.completedFuture(null);

    public Templates(Link link, @Nullable Path folder) {
        this.link = link;
        this.worlds = new WorldCalls(link);
        this.folder = folder == null ? null : new MapFolder(folder);
    }

    /** What the server says of a world, or else a kept map of it. */
    public WorldCalls.Description describe(Target target) {
        Supplier<WorldCalls.Description> online = () -> worlds.describe(target, false);
        if (inMemory(target.world()).findAny().isEmpty() && (folder == null || !folder.has(target.world())))
            return online.get();
        try {
            if (briefly(target, online) instanceof WorldCalls.Description now) return now;
        } catch (RefusedException e) {
            if (Refusals.isGone(e) && target.id().isEmpty()) forget(target.world());
            throw e;
        }
        if (find(target) instanceof Template template && isOf(target, template))
            return template.copy().world();
        // Another dimension or a snapshot is reached by way of the overworld, of which only the world's id matters
        // then.
        return Stream.concat(inMemory(target.world()), folder == null ? Stream.of() : folder.readAll(target.world()))
                .map(MapCopy::world)
                .filter(other -> target.id().isEmpty()
                        || (target.id().equals(other.target().id())
                                && target.dimension().equals(Target.OVERWORLD)
                                && target.snapshot().equals(other.target().snapshot())))
                .findFirst()
                .map(other -> new WorldCalls.Description(
                        new Target(target.world(), other.target().id(), target.snapshot(), target.dimension(), true),
                        other.dimensions(),
                        0,
                        Map.of()))
                .orElseGet(online);
    }

    /** The world that has the target's name now, as it is now; or as it was last seen, while the server is away. */
    public Template current(Target target) {
        Target name = key(target);
        Template before = find(name);
        if (before == null) return fetch(name);
        return requireNonNullElse(briefly(name, () -> isCurrent(name, before) ? before : fetch(name)), before);
    }

    /** Waits until what is kept of a world that has new content, if anything, is that content. */
    public void refresh(Target target) {
        try {
            if (find(target) != null) fetch(key(target));
        } catch (ChunkyardException e) {
            LOG.warn("No new copy of {} is kept: {}", target, e.getMessage());
        }
    }

    /** With a folder, brings the copy of a read-only world up to date. One that cannot be kept is used all the same. */
    public void keep(Target target) {
        try {
            if (folder != null) current(target);
        } catch (ChunkyardException e) {
            LOG.warn("No new copy of {} is kept: {}", target, e.getMessage());
        }
    }

    /** Asks the server, or else a kept map of that very world. */
    public <T> T ask(Target target, Supplier<T> online, Function<MapCopy, T> offline) {
        Target name = key(target);
        if (kept.getIfPresent(name) == null && (folder == null || !folder.has(name))) return online.get();
        if (briefly(target, online) instanceof T answer) return answer;
        return find(target) instanceof Template template && isOf(target, template)
                ? offline.apply(template.copy())
                : online.get();
    }

    /** For the loader of a read-only world. */
    public Replicas.Standby standby(Target target) {
        if (folder == null) return Replicas.Standby.NONE;
        return new Replicas.Standby() {
            @Override
            public Fetched chunk(ChunkPos pos, Supplier<Fetched> online) {
                return ask(target, online, copy -> {
                    if (copy.unusable().get(pos) instanceof String problem)
                        throw new UnusableChunkException(problem, false);
                    return copy.chunk(pos);
                });
            }

            @Override
            public Map<String, Nbt> tags(Supplier<Map<String, Nbt>> online) {
                return ask(target, online, copy -> copy.world().tags());
            }
        };
    }

    @CanIgnoreReturnValue
    private Template fetch(Target name) {
        Lock lock = fetching.get(name);
        lock.lock();
        try {
            Template last = kept.getIfPresent(name);
            if (last != null && isCurrent(name, last)) return last;
            MapCopy copy = new MapDownload(link, last == null ? null : last.copy()).run(name);
            if (!copy.unusable().isEmpty())
                LOG.error(
                        "Arenas of {} show {} unusable chunks as void. {}",
                        name,
                        copy.unusable().size(),
                        copy.unusable().values().iterator().next());
            if (folder != null) folder.write(name, copy);
            Template fetched = new Template(copy);
            kept.put(name, fetched);
            return fetched;
        } finally {
            lock.unlock();
        }
    }

    private boolean isCurrent(Target name, Template template) {
        return worlds.describe(name, false).revision()
                == template.copy().world().revision();
    }

    /** A world is kept by its name, so that a successor takes its place. A snapshot must stay what it is. */
    private static Target key(Target target) {
        return new Target(
                target.world(),
                target.snapshot().isEmpty() ? "" : target.id(),
                target.snapshot(),
                target.dimension(),
                false);
    }

    private @Nullable Template find(Target target) {
        Target name = key(target);
        if (kept.getIfPresent(name) instanceof Template template) return template;
        if (folder == null) return null;
        // Games that start together would each read the whole file.
        synchronized (folder) {
            if (kept.getIfPresent(name) instanceof Template template) return template;
            if (!(folder.read(name) instanceof MapCopy copy)) return null;
            Template read = new Template(copy);
            return requireNonNullElse(kept.asMap().putIfAbsent(name, read), read);
        }
    }

    /** What is kept under a name may be a successor of the world that a target is bound to. */
    private static boolean isOf(Target target, Template template) {
        return target.id().isEmpty() || template.copy().world().target().isSameWorld(target);
    }

    private Stream<MapCopy> inMemory(String world) {
        return kept.asMap().values().stream()
                .map(Template::copy)
                .filter(copy -> copy.world().target().world().equals(world));
    }

    private void forget(String world) {
        kept.asMap().keySet().removeIf(name -> name.world().equals(world));
        if (folder != null) folder.delete(world);
    }

    /** Null if the server is away. A call that is merely slow is waited for. */
    private <T> @Nullable T briefly(Target target, Supplier<T> online) {
        if (!probe.isDone()) return null;
        CompletableFuture<T> answer = CompletableFuture.supplyAsync(online, Thread::startVirtualThread);
        while (true) {
            try {
                return Uninterruptibles.getUninterruptibly(answer, BRIEFLY);
            } catch (ExecutionException e) {
                if (!(e.getCause() instanceof UnavailableException))
                    throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
                LOG.warn(
                        "Turning to the kept copy of {}: {}",
                        target,
                        e.getCause().getMessage());
                return null;
            } catch (TimeoutException _) {
                if (worlds.glanceAt(target) != null) continue;
                probe = CompletableFuture.runAsync(() -> worlds.describe(target, false), Thread::startVirtualThread);
                return null;
            }
        }
    }
}
