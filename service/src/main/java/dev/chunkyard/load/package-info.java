/** The read path. */
@NullMarked
package dev.chunkyard.load;

import org.jspecify.annotations.NullMarked;
