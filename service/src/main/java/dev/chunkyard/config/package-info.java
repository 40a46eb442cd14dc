/** Reads what an operator writes: strictly, with errors that name the place. */
@NullMarked
package dev.chunkyard.config;

import org.jspecify.annotations.NullMarked;
