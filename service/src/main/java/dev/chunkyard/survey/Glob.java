package dev.chunkyard.survey;

import dev.chunkyard.world.Names;
import java.util.List;
import java.util.stream.Stream;

/** A pattern for names, in which {@code *} stands for any run of characters. */
public record Glob(String text) {
    /** Reads patterns with commas between them. */
    public static List<Glob> list(String text) {
        List<String> patterns =
                Stream.of(text.split(",", -1)).map(String::strip).toList();
        if (patterns.stream().allMatch(pattern -> Names.isWorld(pattern.replace('*', 'x'))))
            return patterns.stream().map(Glob::new).toList();
        throw new IllegalArgumentException("use names of worlds with commas between them, such as survival,plots-*");
    }

    public boolean matches(String name) {
        String[] parts = text.split("\\*", -1);
        if (parts.length == 1) return name.equals(text);
        if (!name.startsWith(parts[0])) return false;
        int at = parts[0].length();
        for (int i = 1; i < parts.length - 1; i++) {
            at = name.indexOf(parts[i], at);
            if (at < 0) return false;
            at += parts[i].length();
        }
        String last = parts[parts.length - 1];
        return name.length() - last.length() >= at && name.endsWith(last);
    }
}
