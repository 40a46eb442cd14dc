/** The leader's side of a backup: it ships the log, takes bases, and removes what has expired. */
@NullMarked
package dev.chunkyard.backup;

import org.jspecify.annotations.NullMarked;
