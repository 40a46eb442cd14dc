/** Finds damage in a live world's region files, and rebuilds them from what is intact. docs/guarantees.md has the rules. */
@NullMarked
package dev.chunkyard.repair;

import org.jspecify.annotations.NullMarked;
