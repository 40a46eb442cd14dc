/** The gRPC edge. Protobuf types, status codes and callers' rights stop here. */
@NullMarked
package dev.chunkyard.rpc;

import org.jspecify.annotations.NullMarked;
