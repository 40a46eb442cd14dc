package dev.chunkyard.world;

/** Hears that a node's files lack something that the log holds. */
public interface Divergence {
    /** For a single server, which has nobody to differ from, and goes on with what it has. */
    Divergence TOLERATED = _ -> {};

    /** In a cluster, nothing is written or served once this returns. */
    void found(String what);
}
