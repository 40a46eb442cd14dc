/** The messages of the log, which are generated from src/main/protobuf, and the values that they carry. */
@NullMarked
package dev.chunkyard.command;

import org.jspecify.annotations.NullMarked;
