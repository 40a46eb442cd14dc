/** The leader's write path: it judges a request against the ordered state, and logs the result. */
@NullMarked
package dev.chunkyard.commit;

import org.jspecify.annotations.NullMarked;
