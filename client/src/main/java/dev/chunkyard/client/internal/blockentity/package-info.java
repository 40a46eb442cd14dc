/**
 * What players are sent of a block entity that has no registered handler. Start at {@link
 * dev.chunkyard.client.internal.blockentity.StandInHandler}. Entities share the conversions of text and items.
 *
 * <p>Older forms are converted on their way to the player, and never in the block. They are told by their shape, since
 * an edited chunk holds the forms of several versions. Data in today's form passes unchanged, and so does what no
 * version wrote: the game's client skips a key that it cannot read.
 */
@NullMarked
package dev.chunkyard.client.internal.blockentity;

import org.jspecify.annotations.NullMarked;
