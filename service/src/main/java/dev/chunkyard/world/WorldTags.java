package dev.chunkyard.world;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.TagFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A world's own tags, which go through the same three stages as a chunk: ordered, visible, stored. */
final class WorldTags {
    private final Volume volume;
    private final Path file;
    private volatile @Nullable Map<String, Nbt> ordered;
    private volatile @Nullable Map<String, Nbt> visible;
    private volatile @Nullable Map<String, Nbt> stored;

    /** Held from reading {@link #ordered} until the result has its place in the journal. */
    final ReentrantLock merging = new ReentrantLock();

    WorldTags(Volume volume, Path file) {
        this.volume = volume;
        this.file = file;
    }

    Map<String, Nbt> ordered() throws IOException {
        load();
        return requireNonNull(ordered);
    }

    Map<String, Nbt> visible() throws IOException {
        load();
        return requireNonNull(visible);
    }

    void order(Map<String, Nbt> tags) {
        ordered = tags;
    }

    void show(Map<String, Nbt> tags) {
        visible = tags;
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isDirty() {
        return visible != stored;
    }

    /** What a checkpoint must write, if anything. */
    @Nullable
    Map<String, Nbt> unstored() {
        return isDirty() ? visible : null;
    }

    void store(Map<String, Nbt> tags) throws IOException {
        volume.replace(file, TagFile.encode(tags));
        stored = tags;
    }

    private synchronized void load() throws IOException {
        if (ordered != null) return;
        byte[] bytes = volume.read(file, Limits.CHUNK_BYTES);
        try {
            stored = bytes == null ? Map.of() : TagFile.decode(bytes);
        } catch (FormatException e) {
            throw new Refusal(
                    Refusal.Kind.PRECONDITION,
                    file + " is damaged: " + e.getMessage() + "; restore it from level.dat_old or a backup");
        }
        visible = stored;
        ordered = stored;
    }
}
