/** Who gets the processor: shards fairly among themselves, and background work by a duty cycle. */
@NullMarked
package dev.chunkyard.schedule;

import org.jspecify.annotations.NullMarked;
