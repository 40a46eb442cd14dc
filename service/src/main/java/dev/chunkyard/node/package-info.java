/** A node of a cluster: its copies of groups, what it knows of the others, and the spreading of the groups over them. */
@NullMarked
package dev.chunkyard.node;

import org.jspecify.annotations.NullMarked;
