package dev.chunkyard.transfer;

import dev.chunkyard.world.Refusal;

/** The refusal of files that cannot be a world. */
public final class NotImported {
    private NotImported() {}

    public static Refusal because(String why) {
        return Refusal.precondition("the world was not imported: " + why);
    }
}
