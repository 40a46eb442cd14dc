package dev.chunkyard.format;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What changed in one chunk. A block's state and its block entity are one value: a cell in {@code entities} is also
 * among its section's blocks, even if the state stayed, and a changed block that is not in {@code entities} has none
 * before or after.
 *
 * @param sections in ascending order
 * @param entities by block cell (see {@link Cells})
 */
public record ChunkEdit(
        List<SectionEdit> sections, Map<Integer, Change<BlockEntity>> entities, Map<String, Change<Nbt>> tags) {
    public static final ChunkEdit NONE = new ChunkEdit(List.of(), Map.of(), Map.of());

    /** The changed cells of the section at {@code y}. */
    public record SectionEdit(int y, CellChanges<BlockState> blocks, CellChanges<String> biomes) {}

    public static Builder builder() {
        return new Builder();
    }

    public static ChunkEdit ofTags(Map<String, Change<Nbt>> tags) {
        return new ChunkEdit(List.of(), Map.of(), tags);
    }

    /** What turns one chunk into the other. */
    public static ChunkEdit between(ChunkContent from, ChunkContent to) {
        Builder edit = builder();
        Map<Integer, Change<BlockEntity>> entities = Change.between(from.entities(), to.entities());
        Map<Integer, BitSet> entityCells = new HashMap<>();
        entities.keySet()
                .forEach(cell -> entityCells
                        .computeIfAbsent(cell >> 12, _ -> new BitSet())
                        .set(cell & 4095));
        int end = Math.max(from.endSection(), to.endSection());
        for (int y = Math.min(from.minSection(), to.minSection()); y < end; y++) {
            Paletted<BlockState> before = from.section(y).blocks();
            Paletted<BlockState> after = to.section(y).blocks();
            BitSet cells = differing(before, after);
            cells.or(entityCells.getOrDefault(y, cells));
            for (int i = cells.nextSetBit(0); i >= 0; i = cells.nextSetBit(i + 1)) {
                int cell = (y << 12) | i;
                edit.block(
                        cell,
                        before.get(i),
                        after.get(i),
                        from.entities().get(cell),
                        to.entities().get(cell));
            }
            Paletted<String> biomesBefore = from.section(y).biomes();
            Paletted<String> biomesAfter = to.section(y).biomes();
            for (int i : differing(biomesBefore, biomesAfter).stream().toArray()) {
                edit.biome((y << 6) | i, biomesBefore.get(i), biomesAfter.get(i));
            }
        }
        Change.between(from.tags(), to.tags()).forEach((key, change) -> edit.tag(key, change.before(), change.after()));
        return edit.build();
    }

    private static <T> BitSet differing(Paletted<T> from, Paletted<T> to) {
        BitSet cells = new BitSet();
        if (Arrays.equals(from.words(), to.words()) && from.palette().equals(to.palette())) return cells;
        for (int cell = 0; cell < from.cells(); cell++) {
            if (!from.get(cell).equals(to.get(cell))) cells.set(cell);
        }
        return cells;
    }

    public boolean isEmpty() {
        return sections.isEmpty() && tags.isEmpty();
    }

    /** The number of blocks, biome cells and tags. */
    public int size() {
        int size = tags.size();
        for (SectionEdit section : sections)
            size += section.blocks().size() + section.biomes().size();
        return size;
    }

    /** Visits the changed blocks by block cell, in ascending order. */
    public void forEachBlock(CellChanges.CellVisitor<BlockState> visitor) {
        for (SectionEdit section : sections) {
            section.blocks().forEach((i, before, after) -> visitor.visit((section.y() << 12) | i, before, after));
        }
    }

    /** Visits the changed biomes by biome cell, in ascending order. */
    public void forEachBiome(CellChanges.CellVisitor<String> visitor) {
        for (SectionEdit section : sections) {
            section.biomes().forEach((i, before, after) -> visitor.visit((section.y() << 6) | i, before, after));
        }
    }

    /** The change of block entity that goes with a changed block. */
    public Change<BlockEntity> entity(int cell) {
        Change<BlockEntity> change = entities.isEmpty() ? null : entities.get(cell);
        return change != null ? change : NO_ENTITY;
    }

    private static final Change<BlockEntity> NO_ENTITY = new Change<>(null, null);

    public boolean hasBlock(int cell) {
        for (SectionEdit section : sections) {
            if (section.y() == cell >> 12) return section.blocks().contains(cell & 4095);
        }
        return false;
    }

    public boolean hasBiome(int biomeCell) {
        for (SectionEdit section : sections) {
            if (section.y() == biomeCell >> 6) return section.biomes().contains(biomeCell & 63);
        }
        return false;
    }

    /** Whether any changed block treats light differently than before. */
    public boolean changesLight() {
        boolean[] changes = {false};
        for (SectionEdit section : sections) {
            section.blocks()
                    .forEachRun((_, _, before, after) ->
                            changes[0] |= before.optics().id() != after.optics().id());
        }
        return changes[0];
    }

    /** The part of this edit whose block cells, biome cells and tags pass the tests. */
    public ChunkEdit filter(IntPredicate block, IntPredicate biome, Predicate<String> tag) {
        Builder kept = builder();
        forEachBlock((cell, before, after) -> {
            if (block.test(cell))
                kept.block(
                        cell, before, after, entity(cell).before(), entity(cell).after());
        });
        forEachBiome((cell, before, after) -> {
            if (biome.test(cell)) kept.biome(cell, before, after);
        });
        tags.forEach((key, change) -> {
            if (tag.test(key)) kept.tag(key, change.before(), change.after());
        });
        return kept.build();
    }

    /** Takes the blocks of each section in ascending order of cell, and likewise its biomes. */
    public static final class Builder {
        private record Section(CellChanges.Builder<BlockState> blocks, CellChanges.Builder<String> biomes) {}

        private final SortedMap<Integer, Section> sections = new TreeMap<>();
        private final Map<Integer, Change<BlockEntity>> entities = new LinkedHashMap<>();
        private final Map<String, Change<Nbt>> tags = new LinkedHashMap<>();

        private Builder() {}

        public Builder block(int cell, BlockState before, BlockState after) {
            section(cell >> 12).blocks().add(cell & 4095, before, after);
            return this;
        }

        public Builder block(
                int cell,
                BlockState before,
                BlockState after,
                @Nullable BlockEntity entityBefore,
                @Nullable BlockEntity entityAfter) {
            if (entityBefore != null || entityAfter != null)
                entities.put(cell, new Change<>(entityBefore, entityAfter));
            return block(cell, before, after);
        }

        public Builder biome(int biomeCell, String before, String after) {
            section(biomeCell >> 6).biomes().add(biomeCell & 63, before, after);
            return this;
        }

        public Builder tag(String key, @Nullable Nbt before, @Nullable Nbt after) {
            tags.put(key, new Change<>(before, after));
            return this;
        }

        private Section section(int y) {
            return sections.computeIfAbsent(
                    y, _ -> new Section(new CellChanges.Builder<>(), new CellChanges.Builder<>()));
        }

        public ChunkEdit build() {
            List<SectionEdit> built = new ArrayList<>(sections.size());
            sections.forEach((y, section) -> built.add(new SectionEdit(
                    y, section.blocks().build(), section.biomes().build())));
            return new ChunkEdit(built, entities, tags);
        }
    }
}
