/** The leader's side of claims: who gets one, and when it runs out. */
@NullMarked
package dev.chunkyard.claim;

import org.jspecify.annotations.NullMarked;
