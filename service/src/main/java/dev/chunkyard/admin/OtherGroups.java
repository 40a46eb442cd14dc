package dev.chunkyard.admin;

import dev.chunkyard.catalogue.Snapshot;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What a group needs of the others, for the few calls that name two worlds. */
public interface OtherGroups {
    /** For a group that has every name. */
    OtherGroups NONE = new OtherGroups() {};

    default boolean has(String name) {
        return true;
    }

    /** The slot of the group that has a name now. */
    default int locate(String name) throws IOException {
        return 0;
    }

    /** Brings a name to this group, where the world {@code beside} is to get it. False if a world has it. */
    default boolean takeName(String name, String beside) throws IOException {
        return true;
    }

    /**
     * A snapshot in this group that holds what another group's world or snapshot holds now. Null if this group has that world.
     *
     * @param clone the new world that it is for, if any. Where a copy would cost too much, that name goes to the other group
     *     instead, and the call is refused so that it follows.
     */
    default @Nullable Snapshot seed(String world, String snapshot, @Nullable String clone) throws IOException {
        return null;
    }
}
