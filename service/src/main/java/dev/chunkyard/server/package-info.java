/** The running server: its configuration, and the one place that wires the store to the network. */
@NullMarked
package dev.chunkyard.server;

import org.jspecify.annotations.NullMarked;
