/** A shard that people can join and build in, and a demo that runs two of them on one world. */
@NullMarked
package dev.chunkyard.example;

import org.jspecify.annotations.NullMarked;
