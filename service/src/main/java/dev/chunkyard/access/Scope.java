package dev.chunkyard.access;

import java.util.Locale;

/** What a caller may do to a world. Each includes the ones before it. */
public enum Scope {
    /** Load, watch and list. */
    READ,
    /** Save, claim, and create worlds. */
    WRITE,
    /** Everything that moves, replaces or destroys. */
    ADMIN;

    /** As people write it. */
    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }
}
