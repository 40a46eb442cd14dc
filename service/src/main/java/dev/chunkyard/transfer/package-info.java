/** The server's side of import and export: worlds as streams of files. */
@NullMarked
package dev.chunkyard.transfer;

import org.jspecify.annotations.NullMarked;
