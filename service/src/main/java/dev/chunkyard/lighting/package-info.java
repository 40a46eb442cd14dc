/** Keeps light up with the visible blocks. Light is computed by each node, and is not in the log. */
@NullMarked
package dev.chunkyard.lighting;

import org.jspecify.annotations.NullMarked;
