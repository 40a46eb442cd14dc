/** One log with its worlds: where the parts are wired together, started and stopped. */
@NullMarked
package dev.chunkyard.group;

import org.jspecify.annotations.NullMarked;
