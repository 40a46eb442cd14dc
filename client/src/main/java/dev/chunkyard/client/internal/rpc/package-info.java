/** The connection to the server. */
@NullMarked
package dev.chunkyard.client.internal.rpc;

import org.jspecify.annotations.NullMarked;
