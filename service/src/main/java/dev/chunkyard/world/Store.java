package dev.chunkyard.world;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.journal.Journal;
import dev.chunkyard.region.Regions;
import dev.chunkyard.schedule.Background;
import dev.chunkyard.schedule.Pacer;
import dev.chunkyard.schedule.Workers;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One data folder, open: the place where the parts that serve it are wired together. */
public final class Store implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Store.class);

    private final Path data;
    private final Closeable lock;
    private final Volume volume;
    private final Regions regions;
    private final ChunkCache cache;
    private final Catalogue catalogue;
    private final Staging staging;
    private final Journal journal;
    private final Workers workers;
    private final Background background;
    private final Feed feed;
    private final Lighting lighting;
    private final Claims claims;
    private final Room room;
    private final Loads loads;
    private final Commits commits;
    private final Checkpoints checkpoints;
    private final Lifecycle lifecycle;
    private final Mending mending;
    private final Relight relight;
    private final Upkeep upkeep;

    /** Takes the folder, which is made if need be, and replays its journal. */
    public static Store open(Disk disk, Path folder, Settings settings, InstantSource clock, MeterRegistry registry)
            throws IOException {
        Path data = folder.toAbsolutePath().normalize();
        Volume volume = new Volume(disk);
        Path existing = data;
        while (volume.stat(existing) == null) existing = Volume.parent(existing);
        volume.createDirectories(existing, data);
        Closeable lock = disk.tryLock(data.resolve("lock"));
        if (lock == null)
            throw new IOException(
                    "Another Chunkyard server is using " + data + ". Stop it, or choose another folder with --data.");
        Deque<AutoCloseable> opened = new ArrayDeque<>(List.of(lock));
        try {
            return new Store(volume, data, lock, settings, clock, registry, opened);
        } catch (IOException | RuntimeException e) {
            for (AutoCloseable part : opened) {
                try {
                    part.close();
                } catch (Exception suppressed) {
                    e.addSuppressed(suppressed);
                }
            }
            throw e;
        }
    }

    private Store(
            Volume volume,
            Path data,
            Closeable lock,
            Settings settings,
            InstantSource clock,
            MeterRegistry registry,
            Deque<AutoCloseable> opened)
            throws IOException {
        this.volume = volume;
        this.data = data;
        this.lock = lock;
        for (String folder : List.of("worlds", "journal", "staging")) volume.createDirectory(data.resolve(folder));
        volume.syncDirectory(data);
        // A killed process may have left a world's name unsynced, and records are about to rely on it.
        volume.syncDirectory(data.resolve("worlds"));
        staging = new Staging(volume, data.resolve("staging"));
        regions = new Regions(volume, settings.openRegions(), registry);
        opened.push(regions);
        cache = new ChunkCache(regions, settings.cacheBytes(), registry);
        catalogue = new Catalogue(volume, data.resolve("worlds"), regions, cache, registry);
        Recovery recovery = new Recovery(volume, data, catalogue, cache, registry);
        journal = Journal.open(volume, data.resolve("journal"), registry, recovery::survey);
        opened.push(journal);
        workers = new Workers(settings.workers(), registry);
        opened.push(workers);
        background = new Background(settings.dutyCycle(), Pacer.Clock.SYSTEM);
        feed = new Feed(registry);
        lighting = new Lighting(cache, feed, workers, registry);
        claims = new Claims(journal, feed, registry);
        Answers answers = new Answers(clock);
        room = new Room(volume, data, journal, cache, settings, registry);
        loads = new Loads(volume, regions, cache, lighting, workers, room);
        commits = new Commits(
                catalogue, cache, regions, journal, claims, answers, lighting, feed, workers, room, clock, registry);
        checkpoints = new Checkpoints(
                volume,
                journal,
                catalogue,
                cache,
                regions,
                lighting,
                claims,
                answers,
                workers,
                background,
                room,
                clock,
                registry);
        lifecycle = new Lifecycle(volume, staging, catalogue, checkpoints, claims, journal, feed, room);
        mending = new Mending(volume, journal, catalogue, regions, cache, lighting, checkpoints, feed, clock);
        relight = new Relight(loads, cache, lighting, room, catalogue, background, settings.workers());
        upkeep = new Upkeep(checkpoints, room, claims, catalogue, background, settings, registry);
        recovery.replay(journal, claims, answers, lighting);
        claims.renewAll();
        upkeep.start();
    }

    /** Starts following a dimension. Keep its world borrowed until the watch is closed. */
    public Watch watch(Dimension dimension, Workers.Account account) {
        Watch watch = new Watch(dimension, account, feed, loads, claims);
        feed.add(watch);
        return watch;
    }

    public Path folder() {
        return data;
    }

    public Volume volume() {
        return volume;
    }

    public Regions regions() {
        return regions;
    }

    public Catalogue catalogue() {
        return catalogue;
    }

    public Staging staging() {
        return staging;
    }

    public Workers workers() {
        return workers;
    }

    public Background background() {
        return background;
    }

    public Feed feed() {
        return feed;
    }

    public Lighting lighting() {
        return lighting;
    }

    public Claims claims() {
        return claims;
    }

    public Room room() {
        return room;
    }

    public Loads loads() {
        return loads;
    }

    public Commits commits() {
        return commits;
    }

    public Checkpoints checkpoints() {
        return checkpoints;
    }

    public Lifecycle lifecycle() {
        return lifecycle;
    }

    public Mending mending() {
        return mending;
    }

    public Relight relight() {
        return relight;
    }

    /**
     * Writes everything to the region files, so that the game can open them. Requests must have ended.
     *
     * @throws IOException if that failed; answered saves are then still in the journal
     */
    @Override
    public void close() throws IOException {
        upkeep.stop();
        journal.stopRetrying();
        try (lock;
                regions;
                workers;
                upkeep;
                journal) {
            try {
                checkpoints.drain();
            } finally {
                lighting.stop();
            }
        }
        LOG.info("Stopped cleanly");
    }
}
