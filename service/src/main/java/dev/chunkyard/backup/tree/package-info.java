/** A tree of files as blobs in packs, in which equal content is stored once. */
@NullMarked
package dev.chunkyard.backup.tree;

import org.jspecify.annotations.NullMarked;
