package dev.chunkyard.access;

import dev.chunkyard.world.Names;

/** A world's name in which each {@code *} stands for any run of characters. No name holds one. */
public record WorldPattern(String text) {
    public WorldPattern {
        if (!Names.isWorld(text.replace('*', 'x')))
            throw new IllegalArgumentException("a pattern is a world's name, in which only * is a wildcard");
    }

    /** Goes back only to the last star, so that no name takes long. */
    boolean matches(String world) {
        int at = 0;
        int star = -1;
        int resume = 0;
        for (int i = 0; i < world.length(); ) {
            if (at < text.length() && text.charAt(at) == '*') {
                star = at++;
                resume = i;
            } else if (at < text.length() && text.charAt(at) == world.charAt(i)) {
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
