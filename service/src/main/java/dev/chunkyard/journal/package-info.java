/**
 * The ordered log that makes a change durable. It holds opaque records, in segment files that are written in synced
 * groups. docs/storage.md has the layout.
 */
@NullMarked
package dev.chunkyard.journal;

import org.jspecify.annotations.NullMarked;
