package dev.chunkyard.world;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.Change;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.TagFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A world's own tags: as readers see them, and as {@code level.dat} holds them. They are read when first needed. */
public final class WorldTags {
    private final Volume volume;
    private final Path file;
    private volatile @Nullable Map<String, Nbt> visible;
    private volatile @Nullable Map<String, Nbt> stored;

    WorldTags(Volume volume, Path file) {
        this.volume = volume;
        this.file = file;
    }

    synchronized Map<String, Nbt> visible() throws IOException {
        if (visible instanceof Map<String, Nbt> known) return known;
        byte[] bytes = volume.read(file, Limits.CHUNK_BYTES);
        try {
            Map<String, Nbt> read = bytes == null ? Map.of() : TagFile.decode(bytes);
            stored = read;
            visible = read;
            return read;
        } catch (FormatException e) {
            throw Refusal.precondition(
                    file + " is damaged: " + e.getMessage() + "; restore it from level.dat_old or a backup");
        }
    }

    @ChangesState
    public void change(Map<String, Change<Nbt>> changes) throws IOException {
        visible = Change.apply(visible(), changes);
    }

    /** What the file lacks, if anything. */
    @SuppressWarnings("ReferenceEquality")
    public @Nullable Map<String, Nbt> unstored() {
        Map<String, Nbt> now = visible;
        return now == stored ? null : now;
    }

    /** What turns the file's tags into these. */
    public Map<String, Change<Nbt>> changesTo(Map<String, Nbt> tags) {
        return Change.between(requireNonNull(stored), tags);
    }

    public void store(Map<String, Nbt> tags) throws IOException {
        volume.replace(file, TagFile.encode(tags));
        stored = tags;
    }
}
