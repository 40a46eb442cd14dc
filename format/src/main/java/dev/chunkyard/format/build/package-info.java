/** Runs while the project is built, and is left out of the jar. */
@NullMarked
package dev.chunkyard.format.build;

import org.jspecify.annotations.NullMarked;
