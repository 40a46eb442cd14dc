/** Reading and changing Minestom's chunks. No other package touches its internals. */
@NullMarked
package dev.chunkyard.client.internal.minestom;

import org.jspecify.annotations.NullMarked;
