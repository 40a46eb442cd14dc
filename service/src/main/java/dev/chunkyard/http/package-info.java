/** What the server offers over HTTP. */
@NullMarked
package dev.chunkyard.http;

import org.jspecify.annotations.NullMarked;
