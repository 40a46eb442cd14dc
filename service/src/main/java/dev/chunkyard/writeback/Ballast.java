package dev.chunkyard.writeback;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.log.CommandLog;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.SplittableRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A file that holds room for the journals. Deleting a snapshot is the way out of a full disk, but it must be logged first. */
public final class Ballast {
    private static final long MAX_BYTES = 16 << 20;
    private static final int TRIES = 100;
    private static final Duration REST = Duration.ofMillis(50);
    private static final Logger LOG = LoggerFactory.getLogger(Ballast.class);

    private final Volume volume;
    private final Path folder;
    private final Path file;
    private final CommandLog log;
    private final int bytes;

    public Ballast(Volume volume, Path folder, CommandLog log, long reserveBytes) {
        this.volume = volume;
        this.folder = folder;
        this.file = folder.resolve("ballast");
        this.log = log;
        this.bytes = (int) Math.min(MAX_BYTES, reserveBytes / 4);
    }

    /** Makes the file, if it is missing and there is room. */
    public synchronized void keep() {
        try {
            if (bytes == 0 || volume.stat(file) != null || volume.usableBytes(folder) < 2L * bytes) return;
            // Zeros would take no room on a file system that compresses.
            byte[] noise = new byte[bytes];
            new SplittableRandom(0).nextBytes(noise);
            volume.replace(file, noise);
        } catch (IOException e) {
            LOG.warn("Could not write {}: {}", file, e.toString());
        }
    }

    /** Gives up the room if the disk has no other, and waits a little for the log to use it. */
    public synchronized void spendIfFull() throws IOException {
        if (volume.usableBytes(folder) >= bytes || volume.stat(file) == null) return;
        volume.delete(file);
        for (int i = 0; i < TRIES; i++) {
            try {
                log.checkWritable();
                return;
            } catch (IOException _) {
                Uninterruptibles.sleepUninterruptibly(REST);
            }
        }
    }
}
