package dev.chunkyard.history;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Follows one cell back through its changes, newest first, to the value that a rollback gives it.
 *
 * <p>One actor's changes are undone until somebody else's is in the way. What an earlier rollback undid is in nobody's
 * way: behind a rollback, the trail goes on at the change that left the value which the cell has now. So two griefers
 * can be undone one after the other, and a rollback that is run again after a crash changes nothing twice.
 */
final class Trail<T extends @Nullable Object> {
    /** What a change is to this rollback. */
    enum Role {
        /** All changes are undone, whoever made them. */
        ANY,
        TARGET,
        ROLLBACK,
        OTHER
    }

    private final T now;
    private T value;
    private boolean behindRollback;
    private boolean stopped;
    private boolean blocked;
    private long stoppedBy;

    Trail(T now) {
        this.now = now;
        value = now;
    }

    void back(T before, T after, Role role, long actor) {
        if (stopped) {
            blocked |= role == Role.TARGET;
        } else if (role == Role.ROLLBACK) {
            behindRollback = true;
        } else if (role == Role.ANY || (role == Role.TARGET && Objects.equals(after, value))) {
            behindRollback = false;
            value = before;
        } else if (!behindRollback || Objects.equals(after, value)) {
            stopped = true;
            // The cell holds a change that the history lacks.
            blocked = role == Role.TARGET;
            stoppedBy = blocked ? 0 : actor;
        }
    }

    T now() {
        return now;
    }

    T value() {
        return value;
    }

    boolean changes() {
        return !Objects.equals(now, value);
    }

    /** Whether a change of the target's stays, because of a later one. */
    boolean isBlocked() {
        return blocked;
    }

    /** The actor of that later change, or 0 if it is unknown. */
    long blocker() {
        return stoppedBy;
    }
}
