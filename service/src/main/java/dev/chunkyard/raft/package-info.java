/** The log of a cluster, on Apache Ratis. */
@NullMarked
package dev.chunkyard.raft;

import org.jspecify.annotations.NullMarked;
