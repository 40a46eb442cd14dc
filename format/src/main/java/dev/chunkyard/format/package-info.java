/**
 * Chunks as immutable values, their Anvil NBT, and the edits that change them. Both ends of the wire use this package,
 * so both compare values after the same normalisation.
 */
@NullMarked
package dev.chunkyard.format;

import org.jspecify.annotations.NullMarked;
