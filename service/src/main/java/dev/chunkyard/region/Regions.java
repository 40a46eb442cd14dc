package dev.chunkyard.region;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.chunkyard.disk.Volume;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The open regions. Beyond a bound the least recently used are closed, but never one that somebody has borrowed. */
public final class Regions implements AutoCloseable {
    /** How long callers have waited for a region's semaphore since the region was opened. */
    public record Contention(String world, String dimension, RegionPos region, Duration waited, long holds) {}

    private record Key(RegionFolder folder, RegionPos pos) {}

    private static final Logger LOG = LoggerFactory.getLogger(Regions.class);

    private final Volume volume;
    private final int maxOpen;
    private final RegionSemaphore.Timers timers;

    @GuardedBy("this")
    private final Map<Key, RegionFile> open = new LinkedHashMap<>(16, 0.75f, true);

    public Regions(Volume volume, int maxOpen, MeterRegistry registry) {
        this.volume = volume;
        this.maxOpen = maxOpen;
        this.timers = RegionSemaphore.Timers.in(registry);
        Gauge.builder("chunkyard.regions.open", this, Regions::size)
                .description("Regions that are open")
                .register(registry);
    }

    public synchronized RegionFile borrow(RegionFolder folder, RegionPos pos) {
        RegionFile region = open.computeIfAbsent(
                new Key(folder, pos),
                _ -> new RegionFile(this::giveBack, volume, folder, pos, new RegionSemaphore(timers)));
        region.borrowers++;
        return region;
    }

    /** A private view of a region that knows nothing of earlier reads. It is right only while nothing writes the file. */
    public synchronized RegionFile borrowUncached(RegionFolder folder, RegionPos pos) {
        RegionFile region = new RegionFile(this::giveBack, volume, folder, pos, new RegionSemaphore(timers));
        region.borrowers++;
        return region;
    }

    private synchronized void giveBack(RegionFile returned) {
        returned.borrowers--;
        if (returned.borrowers == 0 && !returned.equals(open.get(new Key(returned.folder(), returned.pos()))))
            closeFile(returned);
        if (open.size() <= maxOpen) return;
        for (Iterator<RegionFile> eldest = open.values().iterator(); open.size() > maxOpen && eldest.hasNext(); ) {
            RegionFile region = eldest.next();
            if (region.borrowers > 0 || region.headerUnwritten) continue;
            eldest.remove();
            closeFile(region);
        }
    }

    /** Closes the regions of folders that are no longer used. A borrowed one closes when it comes back. */
    public synchronized void forget(Predicate<RegionFolder> gone) {
        open.values().removeIf(region -> {
            if (!gone.test(region.folder())) return false;
            if (region.borrowers == 0) closeFile(region);
            return true;
        });
    }

    /** Closes the files of these folders for now, where that is safe. They open again when they are read. */
    public synchronized void closeUnused(Predicate<RegionFolder> which) {
        open.values().removeIf(region -> {
            if (!which.test(region.folder()) || region.borrowers > 0 || region.headerUnwritten) return false;
            closeFile(region);
            return true;
        });
    }

    public synchronized int size() {
        return open.size();
    }

    /** The open regions, longest wait first. */
    public synchronized List<Contention> contention() {
        return open.values().stream()
                .map(region -> new Contention(
                        region.folder().worldName(),
                        region.folder().dimension(),
                        region.pos(),
                        Duration.ofNanos(region.semaphore().waitedNanos()),
                        region.semaphore().holds()))
                .sorted(Comparator.comparing(Contention::waited).reversed())
                .toList();
    }

    private static void closeFile(RegionFile region) {
        try {
            region.closeFile();
        } catch (IOException e) {
            LOG.warn("Could not close {}, which was only read: {}", region.path(), e.toString());
        }
    }

    @Override
    public void close() {
        forget(_ -> true);
    }
}
