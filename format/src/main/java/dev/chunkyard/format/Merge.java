package dev.chunkyard.format;

import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * An edit judged against what is stored. A change applies if the stored value is the one that it started from, and is
 * otherwise refused, even if the stored value is the new one: two shards that empty one chest must not both succeed.
 *
 * @param accepted from the stored values to the new ones
 * @param refused from the values that the shard sent to the stored ones, which it should adopt. The two may be equal.
 */
public record Merge(ChunkEdit accepted, ChunkEdit refused) {
    /**
     * Judges an edit.
     *
     * @param rival whether the edit started from the shard's own generated copy of a chunk that another shard stored
     *     first. Generators may be random, so any block that nobody has edited since then counts as its starting value.
     * @param barred where every change is refused
     */
    public static Merge of(ChunkData stored, ChunkEdit edit, boolean rival, List<Box> barred) {
        ChunkEdit.Builder accepted = ChunkEdit.builder();
        ChunkEdit.Builder refused = ChunkEdit.builder();
        edit.forEachBlock((cell, before, after) -> {
            BlockState state = stored.block(cell);
            BlockEntity entity =
                    stored.entities().isEmpty() ? null : stored.entities().get(cell);
            Change<BlockEntity> change = edit.entity(cell);
            boolean asGenerated = rival && stored.provenance().isAsGenerated(cell);
            boolean unchanged = asGenerated || (state.equals(before) && Objects.equals(entity, change.before()));
            if (!unchanged || contains(barred, stored.pos(), cell)) {
                refused.block(cell, after, state, change.after(), entity);
            } else if (asGenerated || !state.equals(after) || !Objects.equals(entity, change.after())) {
                // A rival's edit is stored even if it changes nothing, so that the next rival finds the cell edited.
                accepted.block(cell, state, after, entity, change.after());
            }
        });
        edit.forEachBiome((cell, before, after) -> {
            String biome = stored.section(cell >> 6).biomes().get(cell & 63);
            if (!biome.equals(before) || contains(barred, stored.pos(), Cells.cornerOfBiome(cell)))
                refused.biome(cell, after, biome);
            else if (!biome.equals(after)) accepted.biome(cell, biome, after);
        });
        for (String key : edit.tags().keySet()) {
            if (ChunkData.RESERVED_KEYS.contains(key))
                throw new FormatException("the tag name '" + key + "' is reserved");
        }
        mergeTags(stored.tags(), edit, barred.stream().anyMatch(box -> box.covers(stored)), accepted, refused);
        return new Merge(accepted.build(), refused.build());
    }

    /** Judges an edit of a world's tags. */
    public static Merge ofTags(Map<String, Nbt> stored, ChunkEdit edit, boolean barred) {
        ChunkEdit.Builder accepted = ChunkEdit.builder();
        ChunkEdit.Builder refused = ChunkEdit.builder();
        mergeTags(stored, edit, barred, accepted, refused);
        return new Merge(accepted.build(), refused.build());
    }

    private static void mergeTags(
            Map<String, Nbt> stored,
            ChunkEdit edit,
            boolean barred,
            ChunkEdit.Builder accepted,
            ChunkEdit.Builder refused) {
        edit.tags().forEach((key, change) -> {
            Nbt value = stored.get(key);
            if (barred || !Objects.equals(value, change.before())) refused.tag(key, change.after(), value);
            else if (!Objects.equals(value, change.after())) accepted.tag(key, value, change.after());
        });
    }

    private static boolean contains(List<Box> boxes, ChunkPos chunk, int cell) {
        for (Box box : boxes) {
            if (box.contains(chunk, cell)) return true;
        }
        return false;
    }
}
