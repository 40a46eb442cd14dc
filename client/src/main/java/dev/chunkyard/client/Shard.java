package dev.chunkyard.client;

import com.google.common.collect.MapMaker;
import dev.chunkyard.client.internal.claim.Leases;
import dev.chunkyard.client.internal.entity.Decorations;
import dev.chunkyard.client.internal.live.LiveWorld;
import dev.chunkyard.client.internal.live.TickBudget;
import dev.chunkyard.client.internal.plain.PlainLoader;
import dev.chunkyard.client.internal.plain.WorldCopy;
import dev.chunkyard.client.internal.replica.Parallel;
import dev.chunkyard.client.internal.replica.Replicas;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.MapCalls;
import dev.chunkyard.client.internal.rpc.SaveChannel;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.WorldCalls;
import dev.chunkyard.client.internal.template.Templates;
import dev.chunkyard.format.Box;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.registry.RegistryKey;
import net.minestom.server.world.DimensionType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection with its loaders: wires them, and sees them through the end. */
final class Shard {
    /** How long the shutdown hook lets Minestom's own run, whose listeners may still edit. */
    private static final long MINESTOM_STOP_NANOS = 3_000_000_000L;

    private static final Logger LOG = LoggerFactory.getLogger(Shard.class);

    private final Link link;
    private final WorldCalls worlds;
    private final MapCalls maps;
    private final Templates templates;
    private final Leases leases;
    private final LiveWorld.Shared shared;
    private final Set<LiveWorld> live = ConcurrentHashMap.newKeySet();
    private final Set<PlainLoader> plain =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());
    private final Thread shutdownHook = new Thread(this::onShutdown, "chunkyard-shutdown");

    Shard(Link link, Duration lease, Duration idleChunk, @Nullable Path cache) {
        this.link = link;
        worlds = new WorldCalls(link);
        templates = new Templates(link, cache);
        maps = new MapCalls(link);
        leases = new Leases(
                link,
                lease,
                () -> Stream.<Leases.Editor>concat(live.stream(), plain.stream())
                        .toList());
        shared = new LiveWorld.Shared(link, new SaveChannel(link), leases, new TickBudget(), idleChunk);
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    WorldCalls worlds() {
        return worlds;
    }

    MapCalls maps() {
        return maps;
    }

    Templates templates() {
        return templates;
    }

    PlainLoader plainLoader(Target target, boolean readOnly) {
        PlainLoader loader = new PlainLoader(link, shared.saves(), leases, replicas(target, readOnly), readOnly);
        plain.add(loader);
        return loader;
    }

    LiveInstance liveInstance(Target target, boolean readOnly, RegistryKey<DimensionType> type) {
        awaitUnregistered(target.world());
        return new LiveInstance(type, (instance, setter) -> {
            Runnable replaced = () -> {
                // In this order, or an outage would have the old copy give the new content its entities.
                templates.refresh(target);
                Decorations.renew(instance);
            };
            LiveEvents events = new LiveEvents(instance, leases);
            LiveWorld world =
                    new LiveWorld(shared, replicas(target, readOnly), readOnly, instance, setter, events, replaced);
            live.add(world);
            world.whenStopped(() -> live.remove(world));
            return world;
        });
    }

    Claim claim(Target target, @Nullable Box area, Duration wait) {
        return new Claim(leases, leases.acquire(target, area, wait));
    }

    /** Under a claim, so that no other shard writes between the check and the copy. */
    int copy(ChunkLoader source, Target target, RegistryKey<DimensionType> type, Box area, Consumer<String> leftOut) {
        boolean held = leases.fences(target).leases().stream().anyMatch(lease -> lease.concerns(target));
        try (Claim _ = held ? null : claim(target, area, Duration.ZERO)) {
            return new WorldCopy(link, target, source, plainLoader(target, false), type, area, leftOut).run();
        }
    }

    /** Lets nothing overtake the last save of a world's unregistered instances, which runs in the background. */
    void awaitUnregistered(String world) {
        for (LiveWorld each : live) {
            if (!each.isFinished() || !each.target().world().equals(world)) continue;
            try {
                each.flush();
            } catch (RefusedException _) {
                // Waiting would not help, and that save logs it.
            }
        }
    }

    void close() {
        try (link) {
            saveAll(true);
        } finally {
            live.forEach(LiveWorld::stop);
            try {
                Runtime.getRuntime().removeShutdownHook(shutdownHook);
            } catch (IllegalStateException _) {
                // The JVM is stopping already.
            }
        }
    }

    private Replicas replicas(Target target, boolean readOnly) {
        if (readOnly) templates.keep(target);
        return new Replicas(link, target, readOnly, readOnly ? templates.standby(target) : Replicas.Standby.NONE);
    }

    /** Side by side, so that one world's fault keeps no other's edits or claims waiting. */
    private void saveAll(boolean release) {
        List<Runnable> tasks = new ArrayList<>();
        live.forEach(world -> tasks.add(world::flushBeforeStopping));
        plain.forEach(loader -> tasks.add(loader::resolveUnanswered));
        if (release) tasks.addAll(leases.releases());
        Parallel.run(tasks, live.stream().anyMatch(LiveWorld::needsThisThread));
    }

    private void onShutdown() {
        long deadline = System.nanoTime() + MINESTOM_STOP_NANOS;
        while (!live.isEmpty() && MinecraftServer.process().dispatcher().isAlive() && System.nanoTime() - deadline < 0)
            LockSupport.parkNanos(10_000_000);
        try {
            // The program's own hook may be saving through a plain loader, under its claims.
            saveAll(plain.isEmpty());
        } catch (ChunkyardException e) {
            if (!link.isClosed()) LOG.error("Edits could not be saved before the shard stopped", e);
        }
    }
}
