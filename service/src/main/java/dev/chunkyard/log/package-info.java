/** The ordered log that makes a command durable, and the journal of synced groups that a single node keeps it in. */
@NullMarked
package dev.chunkyard.log;

import org.jspecify.annotations.NullMarked;
