package dev.chunkyard.world;

import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Scratch folders on the data volume, in which something is built before one rename publishes it. */
public final class Staging {
    private static final Logger LOG = LoggerFactory.getLogger(Staging.class);

    private final Volume volume;
    private final Path folder;
    private final AtomicLong next = new AtomicLong();

    /** Empties the folder of whatever a crash left. */
    Staging(Volume volume, Path folder) throws IOException {
        this.volume = volume;
        this.folder = folder;
        for (String name : volume.list(folder)) volume.deleteTree(folder.resolve(name));
    }

    public Folder newFolder() throws IOException {
        Folder staged = new Folder(folder.resolve(Long.toString(next.incrementAndGet())));
        volume.createDirectory(staged.path);
        return staged;
    }

    /** Closing it removes it, unless it was renamed away. */
    public final class Folder implements AutoCloseable {
        private final Path path;

        private Folder(Path path) {
            this.path = path;
        }

        public Path path() {
            return path;
        }

        @Override
        public void close() {
            try {
                volume.deleteTree(path);
            } catch (IOException e) {
                LOG.warn("Could not remove {}, which the next start will: {}", path, e.toString());
            }
        }
    }
}
