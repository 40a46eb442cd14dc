/** One server's or cluster's backup as it lies in the store, and the moments that it holds. */
@NullMarked
package dev.chunkyard.backup.line;

import org.jspecify.annotations.NullMarked;
