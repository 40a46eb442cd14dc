/** What differs between Minestom's releases, or is not promised by them. */
@NullMarked
package dev.chunkyard.client.internal.minestom;

import org.jspecify.annotations.NullMarked;
