package dev.chunkyard.access;

/** What a caller may do to a world. Each includes the ones before it. */
public enum Scope {
    /** Load, watch and list. */
    READ,
    /** Save, claim, and create worlds. */
    WRITE,
    /** Everything that moves, replaces or destroys. */
    ADMIN
}
