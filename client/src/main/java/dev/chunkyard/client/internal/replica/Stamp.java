package dev.chunkyard.client.internal.replica;

/**
 * What an edit was made under. It keeps this however long it waits.
 *
 * @param fence the token of the shard's claim there, or 0
 * @param rollbacks how many rollbacks the chunk had caught up with
 */
public record Stamp(long fence, int rollbacks) {}
