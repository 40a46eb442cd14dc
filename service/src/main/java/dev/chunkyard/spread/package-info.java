/** What passes between groups: names, for a rename, and templates, for a clone. */
@NullMarked
package dev.chunkyard.spread;

import org.jspecify.annotations.NullMarked;
