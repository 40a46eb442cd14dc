/** Writes what is in memory into a world's folder, and holds back new work while that lags. */
@NullMarked
package dev.chunkyard.writeback;

import org.jspecify.annotations.NullMarked;
