/** Snapshots of live worlds, their schedule, and rollback to them. */
@NullMarked
package dev.chunkyard.snapshot;

import org.jspecify.annotations.NullMarked;
