/**
 * Worlds and what happens to them. A save goes from {@link dev.chunkyard.world.Commits} into the journal, becomes
 * visible through {@link dev.chunkyard.world.Lighting} and the {@link dev.chunkyard.world.Feed}, and reaches the region
 * files through {@link dev.chunkyard.world.Checkpoints}. {@link dev.chunkyard.world.Store} wires the parts.
 *
 * <p>Locks are taken in this order: checkpoint, a world's name, its files, a chunk's merge lock, region semaphores,
 * claims, lighting, feed, cache.
 */
@NullMarked
package dev.chunkyard.world;

import org.jspecify.annotations.NullMarked;
