/** The command's side of import and export: worlds as people keep them, in folders and zips on their own machine. */
@NullMarked
package dev.chunkyard.source;

import org.jspecify.annotations.NullMarked;
