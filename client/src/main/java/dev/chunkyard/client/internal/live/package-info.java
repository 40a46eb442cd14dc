/**
 * What a live instance does. Everything that touches the game happens at the end of a tick, in {@code
 * TickEnd}: the {@code Recorder} captures that tick's edits into the {@code Outbox},
 * and {@code Adoptions} shows what the server has said. The {@code Sender} and the feed work on threads of their own.
 *
 * <p>The instance's monitor keeps edits and tick ends apart. Under it a chunk's lock is only ever tried, since a block
 * handler on another thread may hold that lock and want the monitor.
 */
@NullMarked
package dev.chunkyard.client.internal.live;

import org.jspecify.annotations.NullMarked;
