/** A real server for a shard's tests. Start with {@link dev.chunkyard.testing.ChunkyardExtension}. */
@NullMarked
package dev.chunkyard.testing;

import org.jspecify.annotations.NullMarked;
