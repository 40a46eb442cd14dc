/** Which worlds and snapshots there are, and the folders that they lie in. */
@NullMarked
package dev.chunkyard.catalogue;

import org.jspecify.annotations.NullMarked;
