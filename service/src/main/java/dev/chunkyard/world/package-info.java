/** An open world with its dimensions, tags and notes, and the rules for their names and folders. */
@NullMarked
package dev.chunkyard.world;

import org.jspecify.annotations.NullMarked;
