/** The way from one node of a cluster to the others. */
@NullMarked
package dev.chunkyard.peer;

import org.jspecify.annotations.NullMarked;
