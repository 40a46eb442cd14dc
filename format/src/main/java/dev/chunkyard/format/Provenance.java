package dev.chunkyard.format;

import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Our own notes on a chunk, stored inside it so that they change atomically with it.
 *
 * @param version grows with every commit, and is at least the commit's time in epoch milliseconds; 0 before the first
 * @param newestWriter the highest game version of any shard that wrote to the chunk
 * @param editedSinceGenerated for a chunk that a shard generated, the block cells edited since, by section
 */
public record Provenance(
        long version, int newestWriter, @Nullable Map<Integer, BitSet> editedSinceGenerated) {
    public static final Provenance NONE = new Provenance(0, 0, null);

    /** Whether the cell is known to hold what a shard's generator put there. */
    boolean isAsGenerated(int cell) {
        if (editedSinceGenerated == null) return false;
        BitSet edited = editedSinceGenerated.get(cell >> 12);
        return edited == null || !edited.get(cell & 4095);
    }

    Provenance after(ChunkEdit edit, long newVersion, int writer) {
        Map<Integer, BitSet> edited = editedSinceGenerated == null ? null : new TreeMap<>(editedSinceGenerated);
        if (edited != null) {
            for (ChunkEdit.SectionEdit section : edit.sections()) {
                BitSet cells =
                        (BitSet) edited.getOrDefault(section.y(), new BitSet()).clone();
                section.blocks().forEachRun((start, end, _, _) -> cells.set(start, end));
                edited.put(section.y(), cells);
            }
        }
        return new Provenance(newVersion, Math.max(newestWriter, writer), edited);
    }
}
