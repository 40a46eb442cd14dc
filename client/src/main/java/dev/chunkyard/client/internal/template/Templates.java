package dev.chunkyard.client.internal.template;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Striped;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.internal.minestom.Biomes;
import dev.chunkyard.client.internal.minestom.Tags;
import dev.chunkyard.client.internal.rpc.Fetched;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.format.ChunkPos;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.Lock;
import net.minestom.server.instance.ChunkLoader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The templates that a shard has fetched, each kept until the world of that name changes or the room is needed. */
public final class Templates {
    /** For all of them together. */
    private static final long BYTES = 512L << 20;

    private static final int ATTEMPTS = 5;
    private static final Logger LOG = LoggerFactory.getLogger(Templates.class);

    private final WorldCalls worlds;

    /** By name, without an id. With one segment the budget is not divided. */
    private final Cache<Target, Template> kept = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(BYTES >> 10)
            .weigher((Target _, Template template) -> template.kibibytes())
            .build();

    private final Striped<Lock> fetching = Striped.lazyWeakLock(1024);

    public Templates(WorldCalls worlds) {
        this.worlds = worlds;
    }

    /** What the server says of a world. While it is away, a kept template of that world answers in its place. */
    public WorldCalls.Description describe(Target target) {
        for (Template template : kept.asMap().values()) {
            Target known = template.world().target();
            if (!known.world().equals(target.world()) || !(target.id().isEmpty() || known.isSameWorld(target)))
                continue;
            // Another dimension is reached through the overworld, of which only the world's id matters then.
            boolean itself = known.dimension().equals(target.dimension());
            if (!itself && !target.dimension().equals(Target.OVERWORLD)) continue;
            if (worlds.glanceAt(target) instanceof WorldCalls.Description now) return now;
            return itself
                    ? template.world()
                    : new WorldCalls.Description(
                            new Target(known.world(), known.id(), Target.OVERWORLD, true),
                            template.world().dimensions(),
                            0,
                            Map.of());
        }
        return worlds.describe(target, false);
    }

    /** The world that has the target's name now, as it is now; or as it was last seen, while the server is away. */
    public ChunkLoader current(Target target) {
        Target name = Target.named(target.world(), target.dimension());
        Template before = kept.getIfPresent(name);
        WorldCalls.Description now = before == null ? worlds.describe(name, false) : worlds.glanceAt(name);
        if (now == null) return requireNonNull(before);
        Lock lock = fetching.get(name);
        lock.lock();
        try {
            if (kept.getIfPresent(name) instanceof Template template
                    && template.world().revision() == now.revision()) return template;
            Template fetched = fetchUnchanged(name);
            kept.put(name, fetched);
            return fetched;
        } finally {
            lock.unlock();
        }
    }

    /** Fetches again if the world changes meanwhile, so that no game gets half of an edit. */
    private Template fetchUnchanged(Target name) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            WorldCalls.Description world = worlds.describe(name, true);
            Map<ChunkPos, String> unusable = new TreeMap<>();
            List<Fetched> chunks = worlds.fetchAll(
                    world.target(), BYTES, (pos, cause) -> unusable.put(pos, String.valueOf(cause.getMessage())));
            if (worlds.describe(name, false).revision() != world.revision()) continue;
            if (!unusable.isEmpty())
                LOG.error(
                        "Arenas of {} show {} unusable chunks as void. {}",
                        name,
                        unusable.size(),
                        unusable.values().iterator().next());
            return new Template(
                    world,
                    Maps.uniqueIndex(chunks, Fetched::pos),
                    unusable.keySet(),
                    Tags.compound(world.tags()),
                    new Biomes());
        }
        throw new UnavailableException(
                "World '" + name.world()
                        + "' kept changing while it was fetched as a template; use a clone of it that nobody edits",
                null);
    }
}
