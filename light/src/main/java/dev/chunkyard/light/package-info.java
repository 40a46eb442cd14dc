/** The game's light rule, computed fast, and the areas in which pending light work is held. See docs/light.md. */
@NullMarked
package dev.chunkyard.light;

import org.jspecify.annotations.NullMarked;
