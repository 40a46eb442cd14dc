/** Worlds and plain reference implementations, shared by the tests and benchmarks of every module. */
@NullMarked
package dev.chunkyard.testkit;

import org.jspecify.annotations.NullMarked;
