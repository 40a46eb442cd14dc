package dev.chunkyard.backup.store;

import java.io.IOException;

/** An object that is missing, damaged, or not for this key. Trying again will not help. */
public final class BadObjectException extends IOException {
    private final boolean otherSecrecy;

    public BadObjectException(String name, String problem) {
        this(name, problem, false);
    }

    BadObjectException(String name, String problem, boolean otherSecrecy) {
        super("the backup's object " + name + " " + problem);
        this.otherSecrecy = otherSecrecy;
    }

    /** Whether it is encrypted and was read without a key, or the reverse. */
    public boolean hasOtherSecrecy() {
        return otherSecrecy;
    }
}
