package dev.chunkyard.world;

import java.text.Normalizer;
import java.util.List;
import java.util.stream.Stream;

/** A pattern for names, in which {@code *} stands for any run of characters. */
public record Glob(String text) {
    /** An accent is one character or two, depending on the system that typed it, and both must match. */
    public Glob {
        text = Normalizer.normalize(text, Normalizer.Form.NFC);
    }

    /** A pattern that some world's name could match. */
    public static Glob ofWorlds(String text) {
        if (Names.isWorld(text.replace('*', 'x'))) return new Glob(text);
        throw new IllegalArgumentException("a pattern is a world's name, in which only * is a wildcard");
    }

    /** Reads patterns of worlds with commas between them. */
    public static List<Glob> list(String text) {
        return Stream.of(text.split(",", -1))
                .map(String::strip)
                .map(Glob::ofWorlds)
                .toList();
    }

    @Override
    public String toString() {
        return Names.quote(text);
    }

    /** Goes back only to the last star, so that no name takes long. */
    public boolean matches(String written) {
        String name = Normalizer.normalize(written, Normalizer.Form.NFC);
        int at = 0;
        int star = -1;
        int resume = 0;
        for (int i = 0; i < name.length(); ) {
            if (at < text.length() && text.charAt(at) == '*') {
                star = at++;
                resume = i;
            } else if (at < text.length() && text.charAt(at) == name.charAt(i)) {
                at++;
                i++;
            } else if (star >= 0) {
                at = star + 1;
                i = ++resume;
            } else {
                return false;
            }
        }
        while (at < text.length() && text.charAt(at) == '*') at++;
        return at == text.length();
    }
}
