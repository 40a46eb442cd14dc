/** The {@code chunkyard} command. Results go to standard output; errors, questions and progress to standard error. */
@NullMarked
package dev.chunkyard.cli;

import org.jspecify.annotations.NullMarked;
