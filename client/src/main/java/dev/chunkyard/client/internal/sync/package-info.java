/** One chunk's life on a shard, as a pure state machine. It knows neither Minestom nor the network. */
@NullMarked
package dev.chunkyard.client.internal.sync;

import org.jspecify.annotations.NullMarked;
