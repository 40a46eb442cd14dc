/** A shard's copies of stored chunks: each joins the game's chunk to its state machine, and batches carry their edits. */
@NullMarked
package dev.chunkyard.client.internal.replica;

import org.jspecify.annotations.NullMarked;
