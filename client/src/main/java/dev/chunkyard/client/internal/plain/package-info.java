/** The loader that saves only when asked, and copying a world in through it. */
@NullMarked
package dev.chunkyard.client.internal.plain;

import org.jspecify.annotations.NullMarked;
