package dev.chunkyard.crash;

import dev.chunkyard.group.Group;
import java.io.IOException;
import java.util.Random;

/**
 * One request, and what the store holds once it is answered. A crash before that leaves this or the state before.
 *
 * @param repeatable whether it may be sent again at any later time, and then changes nothing
 */
record Step(String name, Model after, boolean repeatable, Action action) {

    interface Action {
        void run(Group store) throws IOException;
    }

    /** Makes a step that suits the present state. */
    interface Maker {
        Step make(Model before, Random random);
    }
}
