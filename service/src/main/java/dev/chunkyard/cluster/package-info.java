/** One node's life in a cluster: forming it, joining, catching up, leading and mending itself. */
@NullMarked
package dev.chunkyard.cluster;

import org.jspecify.annotations.NullMarked;
