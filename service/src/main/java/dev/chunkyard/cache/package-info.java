/** The chunks in memory: as readers see them, and as their files hold them. */
@NullMarked
package dev.chunkyard.cache;

import org.jspecify.annotations.NullMarked;
