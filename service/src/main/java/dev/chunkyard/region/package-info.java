/** Anvil region files: their headers, their semaphores, crash-safe writing, and the bounded set of open ones. */
@NullMarked
package dev.chunkyard.region;

import org.jspecify.annotations.NullMarked;
