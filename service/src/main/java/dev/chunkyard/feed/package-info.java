/** Tells subscribers of what has just become visible. */
@NullMarked
package dev.chunkyard.feed;

import org.jspecify.annotations.NullMarked;
