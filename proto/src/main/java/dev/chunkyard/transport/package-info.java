/** How the client and the command find a server by its name, and know that it is the right one. */
@NullMarked
package dev.chunkyard.transport;

import org.jspecify.annotations.NullMarked;
