/** The shape that all of the server's timings share. */
@NullMarked
package dev.chunkyard.metrics;

import org.jspecify.annotations.NullMarked;
