/**
 * The one seam to the file system. {@link dev.chunkyard.disk.Disk} is what tests replace in order to lose power, and
 * {@link dev.chunkyard.disk.Volume} is what the rest of the server uses.
 */
@NullMarked
package dev.chunkyard.disk;

import org.jspecify.annotations.NullMarked;
