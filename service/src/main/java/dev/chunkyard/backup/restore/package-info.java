/** Reads a backup back: into a data folder, or only to check it. */
@NullMarked
package dev.chunkyard.backup.restore;

import org.jspecify.annotations.NullMarked;
