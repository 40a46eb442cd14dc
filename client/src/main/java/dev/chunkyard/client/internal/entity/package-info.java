/** A map's entities as still decoration. Start at {@link dev.chunkyard.client.internal.entity.Decorations}. */
@NullMarked
package dev.chunkyard.client.internal.entity;

import org.jspecify.annotations.NullMarked;
