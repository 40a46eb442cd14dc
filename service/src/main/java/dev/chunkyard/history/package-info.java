/**
 * Who changed which cell, and when: an SQLite database that each node fills from the commands that it applies, behind
 * the commit. {@code Schema} has the layout.
 */
@NullMarked
package dev.chunkyard.history;

import org.jspecify.annotations.NullMarked;
