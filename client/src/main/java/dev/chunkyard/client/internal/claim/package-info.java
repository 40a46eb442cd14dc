/** The claims that a shard holds, and the order in which its loaders hear of them. */
@NullMarked
package dev.chunkyard.client.internal.claim;

import org.jspecify.annotations.NullMarked;
