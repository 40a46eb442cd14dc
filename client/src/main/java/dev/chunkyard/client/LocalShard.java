package dev.chunkyard.client;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import net.minestom.server.MinecraftServer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all the loaders of one connection share. */
final class LocalShard {
    /** How long the shutdown hook lets Minestom's own run, whose listeners may still edit. */
    private static final long MINESTOM_STOP_NANOS = 3_000_000_000L;

    private static final Logger LOG = LoggerFactory.getLogger(LocalShard.class);

    private final Link link;
    private final Duration idleChunk;
    private final SaveChannel saves;
    private final HeldClaims claims;
    private final Templates templates;
    private final Set<LiveLoader> live = ConcurrentHashMap.newKeySet();
    private final Set<PlainLoader> plain = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private final Thread shutdownHook = new Thread(this::onShutdown, "chunkyard-shutdown");

    LocalShard(Link link, Duration lease, Duration idleChunk) {
        this.link = link;
        this.idleChunk = idleChunk;
        saves = new SaveChannel(link);
        templates = new Templates(link);
        claims = new HeldClaims(link, lease, this);
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    Link link() {
        return link;
    }

    SaveChannel saves() {
        return saves;
    }

    HeldClaims claims() {
        return claims;
    }

    Templates templates() {
        return templates;
    }

    Duration idleChunk() {
        return idleChunk;
    }

    PlainLoader adopt(PlainLoader loader) {
        plain.add(loader);
        return loader;
    }

    void add(LiveLoader loader) {
        live.add(loader);
    }

    void remove(LiveLoader loader) {
        live.remove(loader);
    }

    /** Lets nothing overtake the last save of a world's unregistered instances, which runs in the background. */
    void awaitUnregistered(String world) {
        for (LiveLoader loader : live) {
            if (!loader.isFinished()
                    || !loader.target().name().getWorld().getName().equals(world)) continue;
            try {
                loader.saveEverything();
            } catch (RefusedException _) {
                // Waiting would not help, and that save logs it.
            }
        }
    }

    /** The live instances that a claim covers any of. */
    List<LiveLoader> liveUnder(Claim claim) {
        return live.stream().filter(loader -> claim.concerns(loader.target())).toList();
    }

    /** Brings all that is loaded under a new claim up to date. */
    void catchUp(Claim claim) {
        for (LiveLoader loader : liveUnder(claim)) loader.catchUp(claim);
        for (PlainLoader loader : plainLoaders()) loader.catchUp(claim);
    }

    void close() {
        try {
            saveAll();
            claims.releaseAll();
        } finally {
            live.forEach(LiveLoader::stop);
            claims.abandonAll();
            try {
                Runtime.getRuntime().removeShutdownHook(shutdownHook);
            } catch (IllegalStateException _) {
                // The JVM is stopping already.
            }
        }
    }

    private List<PlainLoader> plainLoaders() {
        synchronized (plain) {
            return List.copyOf(plain);
        }
    }

    private void saveAll() {
        List<Runnable> saves = new ArrayList<>();
        live.forEach(loader -> saves.add(loader::saveBeforeStopping));
        plainLoaders().forEach(loader -> saves.add(loader::resolveUnanswered));
        Parallel.run(saves);
    }

    private void onShutdown() {
        long deadline = System.nanoTime() + MINESTOM_STOP_NANOS;
        while (!live.isEmpty() && MinecraftServer.process().dispatcher().isAlive() && System.nanoTime() - deadline < 0)
            LockSupport.parkNanos(10_000_000);
        try {
            saveAll();
            // The program's own hook may be saving through a plain loader, under its claims.
            if (plainLoaders().isEmpty()) claims.releaseAll();
        } catch (ChunkyardException e) {
            if (!link.isClosed()) LOG.error("Edits could not be saved before the shard stopped", e);
        }
    }
}
