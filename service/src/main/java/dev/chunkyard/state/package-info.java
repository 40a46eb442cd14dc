/** The state machine: the only code that changes replicated state. It reads no clock, makes no id and judges nothing. */
@NullMarked
package dev.chunkyard.state;

import org.jspecify.annotations.NullMarked;
