package dev.chunkyard.access;

/** The rights of one caller, as they are now: a change to the tokens shows in calls that are under way. */
public interface Grants {
    /** The rights of everyone on a server without tokens. */
    Grants ALL = (_, _) -> true;

    boolean allows(Scope scope, String world);

    /** Whether the caller's token has been removed since the call began. */
    default boolean isRevoked() {
        return false;
    }
}
