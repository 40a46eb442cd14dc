package dev.chunkyard.http;

import dev.chunkyard.world.Glob;
import java.util.List;

/** What the lists are to hold: the worlds whose names hold {@code filter}, and the snapshots of {@code world}. */
record Wanted(List<Glob> readable, String filter, String world) {
    static final Wanted NOTHING = new Wanted(List.of(), "", "");

    boolean mayRead(String name) {
        return readable.stream().anyMatch(pattern -> pattern.matches(name));
    }

    /** No name holds a star, so only the pattern for every world matches one. */
    boolean mayReadAll() {
        return mayRead("*");
    }
}
