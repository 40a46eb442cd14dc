/** Named objects in a bucket or a folder, each checked, and encrypted if there is a key. */
@NullMarked
package dev.chunkyard.backup.store;

import org.jspecify.annotations.NullMarked;
