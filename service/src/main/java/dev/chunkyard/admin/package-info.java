/** What operators do to whole worlds. */
@NullMarked
package dev.chunkyard.admin;

import org.jspecify.annotations.NullMarked;
