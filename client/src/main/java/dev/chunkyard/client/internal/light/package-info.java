/** Light for the edits that the server does not light. Start at {@link dev.chunkyard.client.internal.light.ShardLight}. */
@NullMarked
package dev.chunkyard.client.internal.light;

import org.jspecify.annotations.NullMarked;
