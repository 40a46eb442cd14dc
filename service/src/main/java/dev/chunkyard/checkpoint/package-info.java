/** Lets the files stand for the log up to an index, and starts from there after a crash. */
@NullMarked
package dev.chunkyard.checkpoint;

import org.jspecify.annotations.NullMarked;
