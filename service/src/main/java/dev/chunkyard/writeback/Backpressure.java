package dev.chunkyard.writeback;

import com.google.common.util.concurrent.Monitor;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.cache.ChunkCache;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** New work waits, or is refused, while memory, the log or the disk has no room for it. */
public final class Backpressure {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final long DISK_READING_NANOS = 100_000_000;
    private static final Logger LOG = LoggerFactory.getLogger(Backpressure.class);

    private final Semaphore checkpointWanted = new Semaphore(0);
    private final AtomicBoolean diskFull = new AtomicBoolean();

    /** The worlds whose last write failed. What they hold in memory does not count against the others. */
    private final Map<World, IOException> faults = new ConcurrentHashMap<>();

    private final Monitor progress = new Monitor();
    private final Monitor.Guard caughtUp = progress.newGuard(() -> !isFull());
    private volatile long usableBytes;
    private volatile long usableReadNanos = System.nanoTime() - DISK_READING_NANOS;
    private final Volume volume;
    private final Path folder;
    private final CommandLog log;
    private final FileJournal journal;
    private final ChunkCache cache;
    private final Settings settings;

    public Backpressure(
            Volume volume,
            Path folder,
            CommandLog log,
            FileJournal journal,
            ChunkCache cache,
            Settings settings,
            MeterRegistry registry) {
        this.volume = volume;
        this.folder = folder;
        this.log = log;
        this.journal = journal;
        this.cache = cache;
        this.settings = settings;
        Gauge.builder("chunkyard.worlds.unwritable", faults, Map::size)
                .description("Worlds whose folders could not be written at the last try")
                .register(registry);

        Gauge.builder("chunkyard.disk.free.bytes", this, Backpressure::freeBytes)
                .description("Free space on the data volume")
                .register(registry);
        Gauge.builder("chunkyard.disk.reserve.bytes", settings, Settings::reserveBytes)
                .description("Free space below which saves are refused")
                .register(registry);
        Gauge.builder("chunkyard.writable", this, all -> all.isWritable() ? 1 : 0)
                .description("0 while saves are refused for a full or failed disk")
                .register(registry);
        Gauge.builder("chunkyard.disk.stopped", volume, disk -> disk.isStopped() ? 1 : 0)
                .description("1 after a failed sync: nothing is written until a restart")
                .register(registry);
        Gauge.builder("chunkyard.journal.limit.bytes", this, Backpressure::journalLimit)
                .description("The journal size at which saves wait for a checkpoint")
                .register(registry);
    }

    public boolean isWritable() {
        try {
            checkDisk();
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    /** Throws if the disk has failed, or if writing more would eat into the room that a checkpoint needs. */
    public void checkDisk() throws IOException {
        log.checkWritable();
        journal.checkWritable();
        long usable = usableBytes();
        boolean full = usable < settings.reserveBytes();
        if (diskFull.getAndSet(full) != full) {
            if (full) LOG.error("The disk is full, so saves are refused: {} MiB are free", usable >> 20);
            else LOG.info("The disk has room again");
        }
        if (full) {
            throw new IOException("the server's disk is full: " + (usable >> 20) + " MiB are free, and "
                    + (settings.reserveBytes() >> 20) + " MiB are kept for checkpoints");
        }
    }

    /** How much may be written before saves are refused. */
    public long spareBytes() throws IOException {
        return Math.max(0, volume.usableBytes(folder) - settings.reserveBytes());
    }

    /** Waits a little for a checkpoint to catch up, if it has fallen far behind. */
    public void awaitMemory(World world) {
        if (faults.get(world) instanceof IOException fault && stuckBytes() > cache.budgetBytes() / 4)
            throw Refusal.overloaded(world + " takes no more changes until its folder can be written: " + fault);
        if (!wantsCheckpoint()) return;
        if (checkpointWanted.availablePermits() == 0) checkpointWanted.release();
        if (!isFull()) return;
        if (!progress.enterWhenUninterruptibly(caughtUp, PATIENCE))
            throw Refusal.overloaded("the server is waiting for a checkpoint to catch up");
        progress.leave();
    }

    /** As {@link #awaitMemory}, for a follower, which cannot refuse. False if it is still far behind after {@code patience}. */
    public boolean awaitCheckpoint(Duration patience) {
        if (!wantsCheckpoint()) return true;
        if (checkpointWanted.availablePermits() == 0) checkpointWanted.release();
        if (!progress.enterWhenUninterruptibly(caughtUp, patience)) return false;
        progress.leave();
        return true;
    }

    /** Wakes whoever waits for memory or for the log, if there is room now. */
    public void noteProgress() {
        faults.keySet().removeIf(World::isRetired);
        progress.enter();
        progress.leave();
    }

    /** Notes how a world's last write ended. */
    void noteFault(World world, @Nullable IOException fault) {
        faults.compute(world, (_, _) -> fault);
    }

    /** Throws what the world's last write did. */
    public void checkWritten(World world) throws IOException {
        if (faults.get(world) instanceof IOException fault) throw fault;
    }

    /** Whether saves will soon have to wait, so that the checkpoint must not rest. */
    public boolean isTight() {
        return dirtyBytes() > cache.budgetBytes() / 2 || log.bytes() > settings.journalBytes() * 2;
    }

    private boolean wantsCheckpoint() {
        return dirtyBytes() > cache.budgetBytes() / 3 || log.bytes() > settings.journalBytes();
    }

    private boolean isFull() {
        return dirtyBytes() > cache.budgetBytes() * 3 / 4 || log.bytes() > journalLimit();
    }

    private long dirtyBytes() {
        return cache.dirtyBytes() - Math.min(stuckBytes(), cache.budgetBytes());
    }

    private long stuckBytes() {
        return faults.isEmpty()
                ? 0
                : faults.keySet().stream().mapToLong(World::dirtyBytes).sum();
    }

    /** Returns after {@code timeout}, or as soon as a checkpoint is wanted or {@link #wake} is called. */
    public void sleep(Duration timeout) {
        var _ = Uninterruptibles.tryAcquireUninterruptibly(checkpointWanted, timeout);
    }

    public void wake() {
        checkpointWanted.release();
    }

    private long journalLimit() {
        return settings.journalBytes() * 4;
    }

    private long usableBytes() throws IOException {
        long now = System.nanoTime();
        if (now - usableReadNanos >= DISK_READING_NANOS || usableBytes < settings.reserveBytes() * 2) {
            usableBytes = volume.usableBytes(folder);
            usableReadNanos = now;
        }
        return usableBytes;
    }

    private double freeBytes() {
        try {
            return (double) usableBytes();
        } catch (IOException _) {
            return Double.NaN;
        }
    }
}
