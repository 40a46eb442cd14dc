package dev.chunkyard.client.internal.replica;

import dev.chunkyard.client.internal.rpc.Author;
import org.jspecify.annotations.Nullable;

/**
 * What an edit was made under. It keeps this however long it waits, and joins no edit that has another.
 *
 * @param fence the token of the shard's claim there, or 0
 * @param rollbacks how many rollbacks the chunk had caught up with
 * @param author null for the shard itself
 */
public record Stamp(long fence, int rollbacks, @Nullable Author author) {}
