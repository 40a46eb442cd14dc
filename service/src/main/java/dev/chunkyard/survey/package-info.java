/** Reads whole dimensions, live or at rest: to count what they hold, or to find blocks. */
@NullMarked
package dev.chunkyard.survey;

import org.jspecify.annotations.NullMarked;
