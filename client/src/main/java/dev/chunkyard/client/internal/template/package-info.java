/** The worlds that a shard keeps whole, to start arenas from. */
@NullMarked
package dev.chunkyard.client.internal.template;

import org.jspecify.annotations.NullMarked;
