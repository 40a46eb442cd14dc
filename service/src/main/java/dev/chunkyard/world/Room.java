package dev.chunkyard.world;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.journal.Journal;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Back-pressure: new work waits, or is refused, while memory, the journal or the disk has no room for it. */
public final class Room {
    private static final long PATIENCE_NANOS = 5_000_000_000L;
    private static final long POLL_NANOS = 5_000_000;
    private static final long DISK_READING_NANOS = 100_000_000;
    private static final Logger LOG = LoggerFactory.getLogger(Room.class);

    private final Volume volume;
    private final Path folder;
    private final Journal journal;
    private final ChunkCache cache;
    private final Settings settings;
    private final Semaphore checkpointWanted = new Semaphore(0);
    private final AtomicBoolean diskFull = new AtomicBoolean();
    private volatile long usableBytes;
    private volatile long usableReadNanos = System.nanoTime() - DISK_READING_NANOS;

    Room(Volume volume, Path folder, Journal journal, ChunkCache cache, Settings settings, MeterRegistry registry) {
        this.volume = volume;
        this.folder = folder;
        this.journal = journal;
        this.cache = cache;
        this.settings = settings;
        Gauge.builder("chunkyard.disk.free.bytes", this, Room::freeBytes)
                .description("Free space on the data volume")
                .register(registry);
        Gauge.builder("chunkyard.disk.reserve.bytes", settings, Settings::reserveBytes)
                .description("Free space below which saves are refused")
                .register(registry);
        Gauge.builder("chunkyard.writable", this, room -> room.isWritable() ? 1 : 0)
                .description("0 while saves are refused for a full or failed disk")
                .register(registry);
        Gauge.builder("chunkyard.disk.stopped", volume, disk -> disk.isStopped() ? 1 : 0)
                .description("1 after a failed sync: nothing is written until a restart")
                .register(registry);
        Gauge.builder("chunkyard.journal.limit.bytes", this, Room::journalLimit)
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
    public void awaitMemory() {
        if (!wantsCheckpoint()) return;
        if (checkpointWanted.availablePermits() == 0) checkpointWanted.release();
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        while (cache.dirtyBytes() > settings.cacheBytes() * 3 / 4 || journal.bytes() > journalLimit()) {
            if (System.nanoTime() - deadline > 0)
                throw new Refusal(Refusal.Kind.OVERLOADED, "the server is waiting for a checkpoint to catch up");
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    boolean wantsCheckpoint() {
        return cache.dirtyBytes() > settings.cacheBytes() / 3 || journal.bytes() > settings.journalBytes();
    }

    /** Whether saves will soon have to wait, so that the checkpoint must not rest. */
    boolean isTight() {
        return cache.dirtyBytes() > settings.cacheBytes() / 2 || journal.bytes() > settings.journalBytes() * 2;
    }

    /** Returns after {@code timeout}, or as soon as a checkpoint is wanted or {@link #wake} is called. */
    void sleep(Duration timeout) {
        var _ = Uninterruptibles.tryAcquireUninterruptibly(checkpointWanted, timeout);
    }

    void wake() {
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
