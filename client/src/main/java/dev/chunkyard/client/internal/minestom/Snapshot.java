package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.Change;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.Section;
import net.minestom.server.instance.palette.Palette;
import org.jspecify.annotations.Nullable;

/**
 * A copy of the changed parts of a chunk. Taking one is cheap enough for a tick; finding the changed cells in it is left
 * to {@link Diff}.
 *
 * @param sections by y
 */
public record Snapshot(SortedMap<Integer, Copied> sections, Fingerprint before, Fingerprint after, Biomes biomes) {
    /** The cells of one section. */
    record Copied(Palette blocks, Palette biomes) {}

    /** Needs the chunk's lock. */
    static Snapshot take(@Nullable Chunk chunk, Fingerprint before, Fingerprint after, Biomes biomes) {
        Snapshot snapshot = new Snapshot(new TreeMap<>(), before, after, biomes);
        if (chunk == null) return snapshot;
        for (int i = 0; i < after.sections().length; i++) {
            if (before.sections()[i] != after.sections()[i]) snapshot.copy(chunk, chunk.getMinSection() + i);
        }
        for (int cell : snapshot.changedEntries()) snapshot.copy(chunk, cell >> 12);
        return snapshot;
    }

    /** This and the next snapshot of the same chunk, as one. */
    public Snapshot then(Snapshot later) {
        SortedMap<Integer, Copied> both = new TreeMap<>(sections);
        both.putAll(later.sections);
        return new Snapshot(both, before, later.after, biomes);
    }

    Set<Integer> changedEntries() {
        return Change.between(before.entries(), after.entries()).keySet();
    }

    private void copy(Chunk chunk, int y) {
        Section section = chunk.getSection(y);
        sections.computeIfAbsent(
                y,
                _ -> new Copied(
                        section.blockPalette().clone(), section.biomePalette().clone()));
    }
}
