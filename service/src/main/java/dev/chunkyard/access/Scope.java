package dev.chunkyard.access;

import java.util.Locale;

/** What a caller may do to a world. */
public enum Scope {
    /** Load, watch and list. */
    READ,
    /** Save, claim, and create worlds. */
    WRITE,
    /** Read, and see who changed what. */
    HISTORY,
    /** Everything that moves, replaces or destroys. */
    ADMIN;

    /** Every scope includes reading, and admin includes them all. */
    boolean includes(Scope other) {
        return this == other || this == ADMIN || other == READ;
    }

    /** As people write it. */
    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }
}
