/** Benchmarks that report ratios to a peer measured in the same run. */
@NullMarked
package dev.chunkyard.bench;

import org.jspecify.annotations.NullMarked;
