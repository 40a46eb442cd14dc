/** Top-down pictures of worlds, drawn on demand as background work and kept current by the feed. */
@NullMarked
package dev.chunkyard.map;

import org.jspecify.annotations.NullMarked;
