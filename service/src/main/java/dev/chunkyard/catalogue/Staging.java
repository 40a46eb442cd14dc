package dev.chunkyard.catalogue;

import dev.chunkyard.disk.Volume;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Scratch folders on the data volume, in which something is built before one rename publishes it. */
public final class Staging {
    /** Keeps a staged folder wherever its command will be applied. */
    public interface Keeper {
        /** Durably, until the result is closed. The command must be proposed before then. */
        Closeable keep(UUID id, Path staged) throws IOException;

        Path kept(UUID id);
    }

    private static final Logger LOG = LoggerFactory.getLogger(Staging.class);

    private final Volume volume;
    private final Path folder;
    private final @Nullable Keeper cluster;
    private final AtomicLong next = new AtomicLong();

    /** Folders that a command in the log may still be waiting for. */
    private final List<Folder> leftOver = new ArrayList<>();

    /** Empties the folder of what a crash left, but for what {@link #removeLeftOver} does. */
    public Staging(Volume volume, Path folder, @Nullable Keeper cluster) throws IOException {
        this.cluster = cluster;
        this.volume = volume;
        this.folder = folder;
        for (String name : volume.list(folder)) {
            if (name.contains("-")) leftOver.add(new Folder(folder.resolve(name)));
            else new Folder(folder.resolve(name)).close();
        }
    }

    /** Once the log is replayed. */
    public void removeLeftOver() {
        leftOver.forEach(Folder::close);
    }

    public Folder newFolder() throws IOException {
        Path path;
        // What could not be removed must not become part of anything.
        do path = folder.resolve(Long.toString(next.incrementAndGet()));
        while (volume.stat(path) != null);
        volume.createDirectory(path);
        return new Folder(path);
    }

    /** Durably sets a folder aside, through a restart, for the command that makes it the world with this id. */
    public Closeable keepFor(UUID world, Folder staged) throws IOException {
        if (cluster != null) return cluster.keep(world, staged.path);
        volume.rename(staged.path, keptFor(world));
        return new Folder(keptFor(world));
    }

    public Path keptFor(UUID world) {
        return cluster != null ? cluster.kept(world) : folder.resolve(world.toString());
    }

    /** Closing it removes it, unless it was renamed away. */
    public final class Folder implements Closeable {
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
                LOG.warn("Could not remove {}, which the next start tries again: {}", path, e.toString());
            }
        }
    }
}
