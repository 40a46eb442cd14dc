package dev.chunkyard.crash;

import dev.chunkyard.world.Store;
import java.io.IOException;
import java.util.List;
import java.util.Random;

/**
 * One request, and what the store holds once it is answered. A crash before that leaves this or the state before.
 *
 * @param onTheWay the other states that a crash may leave, for a request that is several commits
 * @param repeatable whether it may be sent again at any later time, and then changes nothing
 */
record Step(String name, List<Model> onTheWay, Model after, boolean repeatable, Action action) {
    Step(String name, Model after, boolean repeatable, Action action) {
        this(name, List.of(), after, repeatable, action);
    }

    interface Action {
        void run(Store store) throws IOException;
    }

    /** Makes a step that suits the present state. */
    interface Maker {
        Step make(Model before, Random random);
    }
}
