/**
 * Stores a Minestom world on a Chunkyard server. Start at {@link dev.chunkyard.client.Chunkyard}.
 *
 * <p>A shard saves what it changed, never the whole chunk, so several can edit one world. Blocks, block entities,
 * biomes, tags and light are shared. Entities, players and game logic are not.
 */
@NullMarked
package dev.chunkyard.client;

import org.jspecify.annotations.NullMarked;
