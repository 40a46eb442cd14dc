/** Who may do what to which worlds. */
@NullMarked
package dev.chunkyard.access;

import org.jspecify.annotations.NullMarked;
