package dev.chunkyard.client.internal.minestom;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.chunkyard.client.Conflict;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.format.TagFile;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import org.jspecify.annotations.Nullable;

/**
 * The cells that a {@link Snapshot} changes.
 *
 * @param edit those that can be stored
 * @param unstorable the others, each changed to a value that equals no stored one
 * @param conflicts what to tell the game of those
 * @param reservedTags the changed tags that are left out for their names
 */
public record Diff(ChunkEdit edit, ChunkEdit unstorable, List<Conflict> conflicts, Set<String> reservedTags) {
    private static final BlockEntity UNSTORABLE_ENTITY =
            BlockEntity.of("chunkyard:unstorable", CompoundBinaryTag.empty());
    private static final Nbt UNSTORABLE_TAG = Nbt.of(StringBinaryTag.stringBinaryTag("chunkyard:unstorable"));

    /**
     * Compares a snapshot with what the chunk held before it.
     *
     * @param pos null for an instance's tags
     * @param problems is told why each value cannot be stored
     */
    public static Diff of(@Nullable ChunkPos pos, ChunkData shown, Snapshot snapshot, Consumer<String> problems) {
        Set<String> keys = new TreeSet<>(
                Tags.changedKeys(snapshot.before().tags(), snapshot.after().tags()));
        Set<String> reserved = pos == null ? Set.of() : Set.copyOf(Sets.intersection(keys, ChunkData.RESERVED_KEYS));
        keys.removeAll(reserved);
        ChunkEdit.Builder builder = ChunkEdit.builder();
        Map<Integer, BitSet> entries = new HashMap<>();
        for (int cell : snapshot.changedEntries())
            entries.computeIfAbsent(cell >> 12, _ -> new BitSet()).set(cell & 4095);
        for (int y : snapshot.sections().keySet())
            addSection(builder, shown, snapshot, y, entries.getOrDefault(y, new BitSet()), problems);
        for (String key : keys) {
            Nbt after = tag(key, snapshot.after().tags().get(key), problems);
            if (!Objects.equals(after, shown.tags().get(key)))
                builder.tag(key, shown.tags().get(key), after);
        }
        ChunkEdit all = builder.build();
        if (all.entities().isEmpty() && all.tags().isEmpty()) return new Diff(all, ChunkEdit.NONE, List.of(), reserved);

        Set<Object> dropped = unstorableParts(pos, shown, all, problems);
        if (dropped.isEmpty()) return new Diff(all, ChunkEdit.NONE, List.of(), reserved);
        ChunkEdit unstorable = all.filter(dropped::contains, _ -> false, dropped::contains);
        return new Diff(
                without(all, dropped), unstorable, Conflicts.unstorable(pos, unstorable, snapshot.after()), reserved);
    }

    private static void addSection(
            ChunkEdit.Builder edit,
            ChunkData shown,
            Snapshot snapshot,
            int y,
            BitSet cells,
            Consumer<String> problems) {
        Snapshot.Copied live = requireNonNull(snapshot.sections().get(y));
        SectionData old = shown.section(y);
        Palettes.differing(old.biomes(), snapshot.biomes()::id, live.biomes()).stream()
                .forEach(i -> edit.biome(
                        (y << 6) | i, old.biomes().get(i), snapshot.biomes().name(Palettes.get(live.biomes(), i))));
        cells.or(Palettes.differing(old.blocks(), Blocks::id, live.blocks()));
        for (int i = cells.nextSetBit(0); i >= 0; i = cells.nextSetBit(i + 1)) {
            int cell = (y << 12) | i;
            int id = Palettes.get(live.blocks(), i);
            BlockState before = old.blocks().get(i);
            // Where only the NBT of a placeholder changed, the block under it stays.
            BlockState after = id == Blocks.id(before) ? before : Blocks.state(id);
            BlockEntity entityBefore = shown.entities().get(cell);
            BlockEntity entityAfter;
            try {
                entityAfter = snapshot.after().entity(cell, id);
            } catch (RuntimeException | StackOverflowError e) {
                problems.accept("in the block at " + Chunks.describe(Chunks.position(shown.pos(), cell)) + ", "
                        + e.getMessage());
                entityAfter = UNSTORABLE_ENTITY;
            }
            if (!after.equals(before) || !Objects.equals(entityBefore, entityAfter))
                edit.block(cell, before, after, entityBefore, entityAfter);
        }
    }

    private static @Nullable Nbt tag(String key, @Nullable BinaryTag value, Consumer<String> problems) {
        try {
            return value == null ? null : Tags.store(key, value);
        } catch (FormatException | StackOverflowError e) {
            problems.accept("in a tag, " + e.getMessage());
            return UNSTORABLE_TAG;
        }
    }

    /** The block cells and tag keys that cannot be written down, and then the largest, until the rest fits. */
    private static Set<Object> unstorableParts(
            @Nullable ChunkPos pos, ChunkData shown, ChunkEdit all, Consumer<String> problems) {
        Set<Object> dropped = new HashSet<>();
        Map<Object, Integer> growth = new HashMap<>();
        all.entities().forEach((cell, change) -> {
            if (UNSTORABLE_ENTITY.equals(change.after())) dropped.add(cell);
            else if (change.after() != null)
                growth.put(
                        cell,
                        change.after().data().bytes()
                                - (change.before() == null
                                        ? 0
                                        : change.before().data().bytes()));
        });
        all.tags().forEach((key, change) -> {
            if (UNSTORABLE_TAG.equals(change.after())) dropped.add(key);
            else if (change.after() != null)
                growth.put(
                        key,
                        change.after().bytes()
                                - (change.before() == null ? 0 : change.before().bytes()));
        });
        if (!(overLimit(pos, shown.with(dropped.isEmpty() ? all : without(all, dropped))) instanceof String problem))
            return dropped;
        problems.accept(problem);
        List<Object> largest = growth.keySet().stream()
                .sorted(Comparator.comparing(growth::get).reversed())
                .toList();
        for (int count = 1; count < 2 * largest.size(); count *= 2) {
            dropped.addAll(largest.subList(0, Math.min(count, largest.size())));
            if (overLimit(pos, shown.with(without(all, dropped))) == null) break;
        }
        return dropped;
    }

    private static @Nullable String overLimit(@Nullable ChunkPos pos, ChunkData result) {
        try {
            if (pos == null) TagFile.checkLimits(result.tags());
            else result.checkLimits();
            return null;
        } catch (FormatException e) {
            return e.getMessage();
        }
    }

    private static ChunkEdit without(ChunkEdit edit, Set<Object> parts) {
        return edit.filter(cell -> !parts.contains(cell), _ -> true, key -> !parts.contains(key));
    }
}
