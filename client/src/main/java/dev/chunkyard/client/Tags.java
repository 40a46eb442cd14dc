package dev.chunkyard.client;

import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.Nbt;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.minestom.server.tag.Tag;
import net.minestom.server.tag.TagHandler;
import org.jspecify.annotations.Nullable;

/** Compares a tag handler with what was stored, and changes it. */
final class Tags {
    private static final Tag<Boolean> PROBE = Tag.Boolean("chunkyard:probe");

    private Tags() {}

    static CompoundBinaryTag compound(Map<String, Nbt> tags) {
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

    /** Adds to {@code edit} the changes from the stored values of these keys to the live ones. */
    static void diff(Set<String> keys, Map<String, Nbt> stored, CompoundBinaryTag live, ChunkEdit.Builder edit) {
        for (String key : keys) {
            Nbt after = live.get(key) instanceof BinaryTag value ? Nbt.of(value) : null;
            if (!Objects.equals(after, stored.get(key))) edit.tag(key, stored.get(key), after);
        }
    }

    /** Sets one tag, and returns {@code seen} with the same change. */
    static CompoundBinaryTag set(TagHandler handler, CompoundBinaryTag seen, String key, @Nullable Nbt value) {
        handler.setTag(Tag.NBT(key), parse(value));
        return value == null ? seen.remove(key) : seen.put(key, value.parse());
    }

    static @Nullable BinaryTag parse(@Nullable Nbt value) {
        return value == null ? null : value.parse();
    }
}
