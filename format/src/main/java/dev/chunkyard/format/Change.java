package dev.chunkyard.format;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A change of a block entity or a tag, where null is "none". */
public record Change<T>(@Nullable T before, @Nullable T after) {
    /** What turns one map into the other. */
    public static <K, T> Map<K, Change<T>> between(Map<K, T> from, Map<K, T> to) {
        Map<K, Change<T>> changes = new LinkedHashMap<>();
        from.forEach((key, before) -> {
            if (!to.containsKey(key)) changes.put(key, new Change<>(before, null));
        });
        to.forEach((key, after) -> {
            if (!after.equals(from.get(key))) changes.put(key, new Change<>(from.get(key), after));
        });
        return changes;
    }

    /** The map with the new values. */
    public static <K, T> Map<K, T> apply(Map<K, T> values, Map<K, Change<T>> changes) {
        if (changes.isEmpty()) return values;
        Map<K, T> changed = new LinkedHashMap<>(values);
        changes.forEach((key, change) -> changed.compute(key, (_, _) -> change.after()));
        return Collections.unmodifiableMap(changed);
    }

    /** At least as many bytes as these members take in a compound. */
    static long storedBytes(Map<String, Nbt> members) {
        long bytes = 0;
        for (var member : members.entrySet())
            bytes += 3 + 3L * member.getKey().length() + member.getValue().bytes();
        return bytes;
    }
}
