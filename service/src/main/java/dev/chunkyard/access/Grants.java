package dev.chunkyard.access;

/** The rights of one caller. */
public interface Grants {
    /** The rights of everyone on a server without tokens. */
    Grants ALL = (_, _) -> true;

    boolean allows(Scope scope, String world);
}
