package dev.chunkyard.client.internal.minestom;

import dev.chunkyard.format.Change;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Nbt;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import net.minestom.server.tag.Tag;
import net.minestom.server.tag.TagHandler;
import org.jspecify.annotations.Nullable;

/** Compares a tag handler with what was stored, and changes it. */
public final class Tags {
    private static final Tag<Boolean> PROBE = Tag.Boolean("chunkyard:probe");

    private Tags() {}

    public static CompoundBinaryTag compound(Map<String, Nbt> tags) {
        if (tags.isEmpty()) return CompoundBinaryTag.empty();
        CompoundBinaryTag.Builder compound = CompoundBinaryTag.builder();
        tags.forEach((key, value) -> compound.put(key, value.parse()));
        return compound.build();
    }

    /** The keys whose values the game has changed. */
    static Set<String> changedKeys(CompoundBinaryTag seen, CompoundBinaryTag live) {
        if (seen.equals(live)) return Set.of();
        Set<String> keys = new TreeSet<>(seen.keySet());
        keys.addAll(live.keySet());
        keys.removeIf(key -> Objects.equals(seen.get(key), live.get(key)));
        // Setting any tag makes a handler rebuild all of them, which drops empty compounds. That is no edit.
        TagHandler rebuilt = TagHandler.fromCompound(seen);
        rebuilt.setTag(PROBE, true);
        CompoundBinaryTag untouched = rebuilt.asCompound();
        keys.removeIf(key -> Objects.equals(untouched.get(key), live.get(key)));
        return keys;
    }

    /**
     * A tag's value as it is stored.
     *
     * @throws FormatException if it or its key is past a limit
     */
    static Nbt store(String key, BinaryTag value) {
        var _ = Nbt.of(StringBinaryTag.stringBinaryTag(key));
        return Nbt.of(value);
    }

    /** Sets the new values, and returns {@code seen} with the same changes. */
    static CompoundBinaryTag set(TagHandler handler, CompoundBinaryTag seen, Map<String, Change<Nbt>> changes) {
        CompoundBinaryTag.Builder after = CompoundBinaryTag.builder().put(seen);
        changes.forEach((key, change) -> {
            if (change.after() == null) after.remove(key);
            else after.put(key, change.after().parse());
        });
        CompoundBinaryTag result = after.build();
        // Only this way does a handler keep empty compounds.
        if (seen.isEmpty() && handler.asCompound().isEmpty()) handler.updateContent(result);
        else changes.keySet().forEach(key -> handler.setTag(Tag.NBT(key), result.get(key)));
        return result;
    }

    static @Nullable BinaryTag parse(@Nullable Nbt value) {
        return value == null ? null : value.parse();
    }
}
