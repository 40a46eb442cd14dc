/** One node's copy of one group: founding or joining it, catching up, leading and mending itself. */
@NullMarked
package dev.chunkyard.cluster;

import org.jspecify.annotations.NullMarked;
