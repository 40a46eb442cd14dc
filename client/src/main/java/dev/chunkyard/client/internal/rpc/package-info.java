/** The connection to the server. No other package knows gRPC or Protobuf. */
@NullMarked
package dev.chunkyard.client.internal.rpc;

import org.jspecify.annotations.NullMarked;
