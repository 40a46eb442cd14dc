package dev.chunkyard.backup.store;

import java.io.IOException;

/** An object that is missing, damaged, or not for this key. Trying again will not help. */
public final class BadObjectException extends IOException {
    public BadObjectException(String name, String problem) {
        super("the backup's object " + name + " " + problem);
    }
}
