/** One shard's subscription to the feed. */
@NullMarked
package dev.chunkyard.watch;

import org.jspecify.annotations.NullMarked;
